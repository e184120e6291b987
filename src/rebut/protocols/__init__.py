"""The registry of protocols. `rebut --help` and the home screen's first frame read it, so it imports none."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, cast

from rebut.system.errors import UsageError, suggest

if TYPE_CHECKING:
    from rebut.protocols.base import Protocol


class Entry(NamedTuple):
    summary: str  # in rebut --help
    tagline: str = ""  # on the home screen, if the summary is too long
    prompt: str = "What should they take up?"  # on the home screen
    subject: str = "SUBJECT"  # what usage lines call it
    who: str = ""  # how `rebut new` asks for its agents; it offers only the protocols that say
    is_mode: bool = True  # of the home screen
    is_job: bool = True  # one request makes one run, so it is also an MCP tool and a library function
    tool: str = ""  # its name as an MCP tool, if not its own
    sequels: Mapping[str, str] = {}  # for each of `SEQUELS` that can follow it, the new run's protocol
    formats: tuple[str, ...] = ()  # the values of --format that its verdict's `document` writes


class SequelEntry(NamedTuple):
    summary: str  # in rebut --help
    takes: str  # which runs it follows
    tool: str  # its name as an MCP tool


SEQUELS = {
    "continue": SequelEntry(
        "Add turns to a finished debate, or a round to a stress test.",
        "a debate or a stress test",
        "continue_run",
    ),
    "recheck": SequelEntry(
        "Test a stress test's killer risks against newer documents.", "a stress test", "recheck"
    ),
}

# Each name is a module of this package.
REGISTRY = {
    "debate": Entry(
        "Debate a subject: two agents take turns, then a summary.",
        "Two agents argue, then a summary",
        "What should they debate?",
        who="Who debates, the opener first",
        sequels={"continue": "debate"},
    ),
    "ask": Entry(
        "Get independent answers, then a comparison.",
        "Independent answers, compared",
        "What should each of them answer?",
        who="Who answers",
    ),
    "vote": Entry(
        "Put a question with a short answer to a vote, in rounds.",
        "Blind answers, a rethink, then a count",
        "Which question, with a short answer, should they vote on?",
        "QUESTION",
        who="Who votes",
    ),
    "stress": Entry(
        "Stress-test a thesis: bull, bear and market.",
        "Bull, bear and market test a thesis",
        "Which thesis should be tested?",
        "THESIS",
        who="The bull, the bear and the market",
        tool="debate_thesis",
        sequels={"continue": "stress", "recheck": "recheck"},
    ),
    "recheck": Entry(SEQUELS["recheck"].summary, is_mode=False, is_job=False, sequels={"recheck": "recheck"}),
    "review": Entry(
        "Review a change: find faults, cross-examine them, gate the merge.",
        "Find bugs in a change, and cross-examine them",
        "What should they look for? Enter alone: any fault",
        formats=("sarif", "github", "annotations", "gitlab"),
    ),
    "panel": Entry(
        "Run a debate that AGENT.md files define.",
        "A debate that AGENT.md files define",
        "What should the panel take up?",
        "INPUT",
    ),
    "chat": Entry(
        "Talk with one agent, or follow up on a run.",
        "Talk with one agent",
        "What would you like to say?",
        "MESSAGE",
        is_job=False,
    ),
    "eval": Entry("Measure, on your own questions, whether debate pays.", is_mode=False, is_job=False),
}


def modes() -> list[str]:
    return [name for name, entry in REGISTRY.items() if entry.is_mode]


def job_protocols() -> list[str]:
    return [name for name, entry in REGISTRY.items() if entry.is_job]


def tool_names() -> dict[str, str]:
    """Each job protocol's MCP tool. Hosts list the tools in this order, and the stress test leads."""
    return {name: REGISTRY[name].tool or name for name in ("stress", *job_protocols())}


def protocol_named(name: str) -> "Protocol":
    if name not in REGISTRY:
        raise UsageError(f"Unknown protocol '{name}'.", suggest(name, REGISTRY))
    return cast("Protocol", import_module(f"{__name__}.{name}"))
