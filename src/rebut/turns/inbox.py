"""Brings what the user says during a run into each later prompt."""

import asyncio
from dataclasses import replace
from hashlib import sha256
from itertools import accumulate

from rebut.audit.turns import RunChecker
from rebut.core.events import MessageHeard
from rebut.core.floor import Floor
from rebut.core.journal import HEARD, PLACE, TAKEN, Memo
from rebut.core.places import Label
from rebut.core.prompt import Material, Prompt, UserWords
from rebut.core.source import Passage, Source
from rebut.core.types import AUDITING, UserMessage
from rebut.turns.templates import PROMPTS


class Inbox:
    def __init__(self, floor: Floor, checker: RunChecker) -> None:
        self._floor, self._checker = floor, checker
        self._announced = {message.sent for message in floor.replay.said if message.before}
        self._reading: asyncio.Future[None] | None = None
        self._in_order = asyncio.Lock()

    async def added_to(self, key: str, prompt: Prompt) -> Prompt:
        """A turn with a reply in the journal hears what it heard then. Any other hears all so far."""
        floor, replay = self._floor, self._floor.replay
        heard: list[str] = replay.memos.get(HEARD + key, [])
        if not replay.has_begun(key):
            if not self._reading or self._reading.done():  # seats that begin together hear the same
                self._reading = asyncio.ensure_future(floor.read_messages())
            await asyncio.shield(self._reading)
            if (sent := list(replay.messages)) != heard:
                await floor.write(Memo(key=HEARD + key, value=(heard := sent)))
        if not heard:
            return prompt
        async with self._in_order:
            told = [await self._words(number, sent, key) for number, sent in enumerate(heard, 1)]
            places = [await self._place(sent, prompt) for sent in heard]
        transcript = [_without_tags(part, told) for part in prompt.transcript]
        for earlier, (at, words) in enumerate(zip(accumulate(places, max), told, strict=True)):
            transcript.insert(at + earlier, words)
        task = f"{PROMPTS.render('stepped_in', messages=told)}\n\n{prompt.task}"
        return replace(prompt, transcript=tuple(transcript), task=task)

    async def _words(self, number: int, sent: str, key: str) -> UserWords:
        floor = self._floor

        async def read() -> tuple[None, list[Source]]:
            return None, [_source(number, floor.replay.messages[sent])]

        _, (source,) = await floor.fetch(TAKEN + sent, read)
        self._checker.heard.add(source.id)
        text = source.passages[0].text.strip()
        if sent not in self._announced and not key.startswith(AUDITING):
            self._announced.add(sent)
            floor.emit(MessageHeard(run=floor.run, sent=sent, text=text, source=source.id, before=key))
        code = sha256(f"{floor.run} {sent}".encode()).hexdigest()[:12]
        return UserWords("user", f"{source.id}.1", text, whole=True, code=code)

    async def _place(self, sent: str, prompt: Prompt) -> int:
        """A message stays where it was first heard, so that each prompt still begins with the one before."""
        if prompt.once:
            return len(prompt.transcript)
        if (key := PLACE + sent) not in self._floor.replay.memos:
            await self._floor.write(Memo(key=key, value=len(prompt.transcript)))
        return int(self._floor.replay.memos[key])


def _source(number: int, message: UserMessage) -> Source:
    return Source(
        id="",
        name=f"message {number} from the user",
        sha256=sha256(message.text.encode()).hexdigest(),
        kind="fact",
        interjected=True,
        passages=(Passage(text=message.text + "\n", place=Label("said during the run")),),
    )


def _without_tags(part: Material, told: list[UserWords]) -> Material:
    """No document can know a message's code, but a speaker has seen it."""
    for words in told:
        part = replace(part, text=part.text.replace(words.code, "copied"))
    return part
