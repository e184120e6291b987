"""Antigravity CLI, through `agy` with an agent that has no tools."""

import json
from pathlib import Path
from types import MappingProxyType

from rebut.core.prompt import Prompt
from rebut.core.speaker import Profile
from rebut.core.types import Usage
from rebut.speakers.clis.base import SYSTEM_PROMPT, Access, Call, CliSpeaker
from rebut.speakers.clis.events import CallState, Event, read_object, text_of
from rebut.speakers.clis.faults import Fault
from rebut.speakers.clis.mentions import defused
from rebut.speakers.process import Finished

_AGENT = "rebut-debater"
_DEFINITION = f"""\
---
name: {_AGENT}
description: Answers one message, without tools.
mainAgent: true
subagent: false
tools: []
excludeDefaultComponents: true
inheritCustomizations: false
inheritMcp: false
commandExecutionPolicy: "off"
---
{SYSTEM_PROMPT}
"""
_ONLY_TALK = (
    *("--input-format", "stream-json", "--output-format", "stream-json"),
    *("--disable-slash-commands", "--agent", _AGENT),
)
_SPARE_SECONDS = 60  # so that rebut's deadline comes before its own
_MOST_PROMPT_BYTES = 192_000  # it drops the rest, and says nothing


class AntigravitySpeaker(CliSpeaker):
    waits = False  # its print timeout may run from its start
    always = MappingProxyType({"AGY_CLI_DISABLE_AUTO_UPDATE": "true"})

    async def access(self) -> Access:
        spends = read_object(Path.home() / ".gemini/antigravity-cli/settings.json").get("useG1Credits")
        notice = "Past its quota, agy spends your AI credits (useG1Credits), which no cost limit here counts."
        return Access("Google", subscription=True, notices=(notice,) if spends else ())

    def call(self, folder: Path) -> Call:
        agent = folder / ".agents/agents" / _AGENT  # it looks nowhere else but in the user's home
        agent.mkdir(parents=True)
        (agent / "agent.md").write_text(_DEFINITION, encoding="utf-8")
        seconds = int(self.agent.timeout or Profile.timeout) + _SPARE_SECONDS
        return Call([*_ONLY_TALK, "--print-timeout", f"{seconds}s", *self.model_flag])

    def message(self, prompt: Prompt) -> str:
        text = defused(super().message(prompt))
        if len(text.encode()) > _MOST_PROMPT_BYTES:
            raise self.failure(Fault(f"it reads only {_MOST_PROMPT_BYTES:,} bytes", kind="too_long"))
        return json.dumps({"event": "user", "message": {"content": text}}) + "\n"

    def take_event(self, event: Event, state: CallState) -> None:
        match event:
            case {"event": "init", "init": {"model": str(model)}}:
                state.model = model
            case {"step_update": {"step_type": "agent_response", "text_delta": str(text)}}:
                state.show(text)
            case {"step_update": {"step_type": "tool"} as step}:
                words = f"it used the tool '{step.get('tool_name')}', though its agent has none"
                raise self.failure(Fault(words, kind="rejected"))
            case {"event": "result", "result": result}:
                state.usage = _usage(result["usage"]) if result.get("usage") else None
                state.text, state.succeeded = text_of(result, "response"), result["status"] == "SUCCESS"
                if not state.succeeded and result.get("error"):
                    state.fault = Fault(str(result["error"]))

    def take_files(self, finished: Finished, folder: Path, state: CallState) -> None:
        if "print timeout after" in finished.stderr:  # it reports part of a reply as a success
            state.fault = Fault(finished.stderr, kind="incomplete")
        elif state.fault and "AGY_ERROR:" in finished.stderr:  # the event may lack the cause
            state.fault = Fault(f"{state.fault.words} {finished.stderr}")


def _usage(used: Event) -> Usage:
    cached = used.get("cache_read_tokens", 0)  # counted apart from the input
    return Usage(
        input_tokens=used["input_tokens"] + cached, cached_tokens=cached, output_tokens=used["output_tokens"]
    )
