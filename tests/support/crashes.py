"""Kills a run with SIGKILL at chosen points, takes it up again, and prints what happened, as JSON.

Each life is a fork, which spares the imports.
A point is a kind and a count: ("written", 3) is just after the third write to the store.
"""

import asyncio
import gc
import json
import os
import random
import shutil
import signal
import traceback
from collections import Counter
from contextlib import suppress
from functools import partial
from hashlib import sha256
from pathlib import Path

from rebut.batch.base import Terms
from rebut.batch.jobs import BatchJob
from rebut.batch.local import LocalBatch
from rebut.config.schema import Config
from rebut.core.types import UserMessage
from rebut.service import Service, earlier_run
from rebut.service.chat import Conversation
from rebut.store.database import Database
from rebut.store.runs import Store
from rebut.turns.inbox import Inbox
from tests.support.filling import fill
from tests.support.replying import FAULTY, REVIEWED
from tests.support.repository import commit, git
from tests.support.stress import MEMO, SOUND, THESIS

RUN = "c0ffee123456"
HOME, REPORTS, LOG = Path("home"), Path(".rebut"), Path("life.jsonl")
SEEKERS = ("one", "two", "sloppy", "handy", "stubborn")
CONFIG = {
    "agents": {
        "down": {"retries": 0},
        "small": {"context_tokens": 4000},
        **{name: {"context_tokens": 20_000} for name in SEEKERS},
    }
}
JOBS = {
    "debate": {
        "agent_a": "one",
        "agent_b": "small",
        "summary_agent": "two",
        "turns": 3,
        "context": ["long.txt"],
    },
    "ask": {"agents": ["one", "down", "stubborn"], "files": ["long.txt"], "summary_agent": "two"},
    "stress": {"bull": "one", "bear": "sloppy", "market": "two", "files": ["long.txt"]},
    "panel": {"files": ["long.txt"]},
    "chat": {"files": ["long.txt"]},
    "review": {"agents": ["one", "sloppy"], "judge": "two", "diff": "HEAD^!"},
    "vote": {"agents": ["one", "two", "down", "one"]},
    "eval": {"agents": ["one", "two"]},
}
# The protocol of the parent, and what follows it.
SEQUELS = {
    "more-turns": ("debate", "continue", {"text": "Think of the lease.", "files": ["news.txt"]}),
    "another-round": ("stress", "continue", {"text": "Think of the lease.", "files": ["news.txt"]}),
    "recheck": ("stress", "recheck", {"files": ["news.txt"]}),
}
PARENT, PARENTS_HOME = "decade123456", Path("parent")
MESSAGES = [("one", THESIS), ("two", "Do you agree?"), ("one", "What follows?")]
# The user steps in just before this turn, whichever life takes it. In the other two, a resume
# tries a failed seat again, which would then rightly hear more than in the undisturbed run.
STEPS_IN = {
    "debate": "turn.2",
    "stress": "rebuttal.bull",
    "panel": "judge/con",
    "chat": "reply.2",
    "review": "rule.judge",
    "eval": "judge",
}
SAID = UserMessage(sent="2031-01-01T00:00:00+00:00", text="Returns were 17% of $9.3 million.")
MEMBERS = {
    "main": "pattern: debate\nagents: [inner, handy]\njudge: con\nrounds: 1",
    "inner": "pattern: debate\nagents: [pro, con]\njudge: pro\nrounds: 1",
    "pro": "pattern: oneshot\ncall: {model: {name: one}}",
    "con": "pattern: oneshot\ncall: {model: {name: two}}",
    "handy": "pattern: react\ncall: {model: {name: handy}, uses: [kit]}",
}
STEPS = [
    [("read_skill", {"name": "kit"})],
    [("tama_files_write", {"path": "n.txt", "content": MEMO}), ("tama_mem_append", {"key": "k", "item": 7})],
    [("tama_files_read", {"path": "n.txt"}), ("tama_mem_get", {"key": "k"})],
]
UNSHOWN = '[S1: "Depot 1100 shipped 7700 crates"]'


_added_to = Inbox.added_to


def furnish():
    tools = ", ".join(tool for step in STEPS[1:] for tool, _ in step)
    files = {
        "memo.txt": MEMO,
        "news.txt": "The margin fell to 13.9%.",
        "long.txt": MEMO + "".join(f"\nDepot {n} shipped {n * 7} crates in the year.\n" for n in range(1500)),
        "skills/kit/SKILL.md": f"---\nname: kit\ndescription: A kit.\ntools: [{tools}]\n---\nUse it.",
        **{f"agents/{name}/AGENT.md": f"---\nname: {name}\n{m}\n---\nArgue." for name, m in MEMBERS.items()},
    }
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def make_a_change():
    git(Path(), "init", "--quiet")
    commit(Path(), {})
    commit(Path(), FAULTY)


async def reply(agent, prompt):
    """It holds a digest of the prompt, so any change in a prompt changes the record."""
    digest = sha256(f"{agent}: {prompt}".encode()).hexdigest()[:12]
    _, structured, schema = prompt.partition("It must follow this JSON Schema:\n")
    if agent == "down":
        raise ConnectionError("out of order")
    if (
        prompt.startswith("You are an auditor") or "the judge of that record" in prompt
    ):  # its calls have no events
        log("text", "audit", digest)
    looked = prompt.count("your look-ups>")
    seeks = agent in ("one", "sloppy", "handy") or "who rechecks this thesis" in prompt
    # It goes on past its last step, until it is told to stop.
    insists = agent == "stubborn" and "your earlier reply" not in prompt
    if "you can look things up" in prompt and (insists or looked < seeks):
        return f'On {digest}: {{"tool": "search", "arguments": {{"query": "Depot {1100 - 99 * looked}"}}}}'
    if structured and (agent != "sloppy" or "your earlier reply" in prompt):
        return f"{digest} {json.dumps(fill(json.JSONDecoder().raw_decode(schema)[0], SOUND | REVIEWED))}"
    if agent == "handy" and (step := prompt.count("your step ")) < len(STEPS):
        return "\n".join(json.dumps({"tool": tool, "arguments": given}) for tool, given in STEPS[step])
    found = f" One depot shipped 7700 crates {UNSHOWN}." * bool(looked)
    return f'On {digest}, sales rose [S1.1: "Net sales rose 12%"].{found}\nANSWER: {int(digest, 16) % 3}'


class Life:
    """One process's try at the run. It logs each event, and dies at its `last` point."""

    def __init__(self, protocol, last=None):
        self.protocol, self.last, self.passed = protocol, last, Counter()

    def reach(self, kind):
        self.passed[kind] += 1
        if (kind, self.passed[kind]) == self.last:
            os.kill(os.getpid(), signal.SIGKILL)

    def hear(self, event):
        if event.type.startswith(("turn", "text", "tool")):
            log(event.type, event.key, getattr(event, "text", None))
            self.reach(event.type)

    async def live(self, run=RUN):
        agents = {name: partial(reply, name) for name in ("small", "down", *SEEKERS)}
        store = Store(MortalDatabase(self))

        async def added_to(inbox, key, prompt):
            if key == STEPS_IN.get(self.protocol):
                await store.send(run, SAID)
            return await _added_to(inbox, key, prompt)

        Inbox.added_to = added_to
        earlier_run.message_of = lambda text, _: UserMessage(sent="2031-02-02T00:00:00+00:00", text=text)
        async with Service(Config(**CONFIG), Path.cwd(), agents, store=store) as service:
            service.new_id = lambda: run
            job = {"subject": THESIS, **JOBS.get(self.protocol, {})}
            if self.protocol == "eval":  # its user gives the same command again
                batch = LocalBatch(
                    service,
                    [BatchJob("q", RUN, "eval", job)],
                    Terms(),
                    self.hear,
                    lambda _: None,
                    lambda _: None,
                )
                await batch.survey()
                return await batch.run()
            if await store.among([RUN]):
                async with service.reopen("last") as (record, prepared):
                    record = await service.resume(record, prepared, self.hear)
            elif self.protocol in SEQUELS:
                _, sequel, options = SEQUELS[self.protocol]
                record = await service.start(await service.follow(sequel, PARENT, options), self.hear)
            else:
                job |= {"agent": MESSAGES[0][0]} if self.protocol == "chat" else {}
                record = await service.start(await service.prepare(self.protocol, job), self.hear)
            if self.protocol == "chat":
                conversation = Conversation(service)
                conversation.run = RUN
                for agent, text in MESSAGES[len(record.journal.turns) :]:
                    conversation.use(agent)
                    await conversation.say(text, self.hear)
            return None

    def in_a_fork(self):
        LOG.write_text("")
        if not (child := os.fork()):
            try:
                asyncio.run(self.live())
                os._exit(0)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        return {"exit": code, "events": logged(), "record": asyncio.run(stored())}


class MortalDatabase(Database):
    def __init__(self, life):
        super().__init__(HOME)
        self.life = life

    async def write(self, run, work):
        def uncommitted(connection):
            work(connection)
            self.life.reach("writing")

        await super().write(run, uncommitted)
        self.life.reach("written")


def log(*event):
    with LOG.open("a") as file:
        file.write(json.dumps(event) + "\n")


def logged():
    return [json.loads(line) for line in LOG.read_text().splitlines()]


async def stored():
    """All that is kept of the run, less its times and the attempts that failed."""
    store = Store(HOME)
    try:
        if not await store.among([RUN]):
            return None
        record = await store.load(RUN)
    finally:
        await store.close()
    journal = record.journal
    return {
        **record.run.model_dump(exclude={"created", "reports"}),
        "turns": [turn.model_dump(exclude={"seconds"}) for turn in journal.in_order],
        "calls": sorted(attempt.key for attempt in journal.attempts if not attempt.error),
        "audits": {key: audit.model_dump() for key, audit in journal.audits.items()},
        "sources": [source.model_dump(exclude={"passages"}) for source in journal.sources.values()],
        "memos": {key: _timeless(value) for key, value in journal.memos.items()},
        "messages": [message.model_dump() for message in journal.said],
        "reports": [Path(path).name.partition("Z-")[2] for path in record.run.reports],
        "files": sorted(path.name.partition("Z-")[2] for path in REPORTS.glob("*Z-*")),
    }


def _timeless(value):
    return value | {"seconds": 0} if isinstance(value, dict) else value


def start_afresh():
    for folder in (HOME, REPORTS):
        with suppress(FileNotFoundError):
            shutil.rmtree(folder)
    if PARENTS_HOME.exists():
        shutil.copytree(PARENTS_HOME, HOME)


def main(protocol, seed, count):
    furnish()
    if protocol == "review":
        make_a_change()
    if protocol in SEQUELS:
        asyncio.run(Life(SEQUELS[protocol][0]).live(PARENT))
        HOME.rename(PARENTS_HOME)
        LOG.unlink()
        start_afresh()
    calm = Life(protocol)
    asyncio.run(calm.live())
    print(json.dumps({"events": logged(), "record": asyncio.run(stored())}))
    gc.freeze()  # or each fork would copy the pages that the collector visits
    chance = random.Random(f"{seed}/{protocol}")
    points = [(kind, n) for kind, times in sorted(calm.passed.items()) for n in range(1, times + 1)]
    for point in points if count == "all" else chance.sample(points, int(count)):
        start_afresh()
        # Now and then the resume is killed too.
        again = [(chance.choice(["writing", "written", "text"]), chance.randint(1, 3))] * (
            chance.random() < 0.25
        )
        print(
            json.dumps(
                {"at": point, "lives": [Life(protocol, last).in_a_fork() for last in (point, *again, None)]}
            )
        )


def sweep(folder, environment, *arguments):
    """In a fork. It prints to the files `stdout` and `stderr` in `folder`."""
    (folder / "project").mkdir()
    os.chdir(folder / "project")
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, name in enumerate(("stdout", "stderr"), 1):
        os.dup2(os.open(folder / name, os.O_WRONLY | os.O_CREAT), descriptor)
    main(*arguments)
