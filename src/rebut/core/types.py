"""A run's plan, who is seated in it, and the turns that they take."""

from collections.abc import Iterable
from typing import Any, Literal, Self

from rebut.core.citation import Citation
from rebut.core.value import Value

Status = Literal["running", "complete", "partial", "failed", "interrupted"]
PREPARATION = "prepare/"  # begins the key of a turn that gathers evidence, and is no part of the argument
AUDITING = "audit:"  # begins the key of a call to the auditor, which is kept beside the turns
STEP = "/step."  # between a turn's key and the number of one of its steps with a protocol's tools
AUDITOR = "auditor"  # the seat


def is_part_of(key: str, turn: str) -> bool:
    """Whether `key` names that turn, or a step or reply of it."""
    return key == turn or key.startswith(f"{turn}/")


class Usage(Value):
    """What a call consumed. None is unknown, never zero. `input_tokens` includes the cached ones."""

    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None

    @classmethod
    def total(cls, parts: Iterable["Usage"]) -> "Usage":
        """A sum with an unknown part is unknown."""
        listed = list(parts)
        columns = {name: [getattr(part, name) for part in listed] for name in cls.model_fields}
        return cls(**{name: None if None in column else sum(column) for name, column in columns.items()})


class Price(Value):
    """US dollars per million tokens."""

    input: float
    output: float

    def of(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1_000_000


FREE = Price.model_construct(input=0.0, output=0.0)


class Agent(Value):
    """What the user names, resolved to all that is needed to reach it. It never holds a key."""

    name: str
    provider: str
    model: str | None = None  # None leaves the choice to the speaker
    command: tuple[str, ...] = ()
    folder: str | None = None  # where the command runs
    base_url: str | None = None
    api_key_env: str | None = None
    timeout: float | None = None  # seconds for one attempt; None takes the profile's
    retries: int = 2
    context_tokens: int | None = None
    concurrency: int | None = None
    max_tokens: int | None = None
    temperature: float | None = None
    price: Price | None = None


class Seat(Value):
    """An agent's part in one run."""

    name: str
    agent: Agent
    fallbacks: tuple[Agent, ...] = ()
    role: str = ""  # a built-in role's name, or the user's own text

    @property
    def chain(self) -> tuple[Agent, ...]:
        return (self.agent, *self.fallbacks)

    def with_timeout(self, timeout: float | None) -> Self:
        """With None, each agent keeps its own."""
        if timeout is None:
            return self
        agent, *fallbacks = (agent.but(timeout=timeout) for agent in self.chain)
        return self.but(agent=agent, fallbacks=tuple(fallbacks))


class Attempt(Value):
    """One call to a model, whether or not it became a turn."""

    key: str
    agent: str
    usage: Usage | None  # None when a failed call reported nothing
    charged: float = 0  # what the budget counts: the reported cost, or a guess at a cut call's
    error: str | None = None


class Lookup(Value):
    """One call to `search` or `read`."""

    tool: str
    arguments: dict[str, Any]
    passages: tuple[str, ...] = ()  # the ids of those that it added to the prompt


class Turn(Value):
    """A finished reply. `agent` and `model` name who really spoke, which may be a fallback."""

    key: str
    seat: str
    agent: str
    model: str | None
    text: str
    seconds: float
    usage: Usage
    data: dict[str, Any] | None = None  # the validated reply, when a schema was given
    findings: tuple[str, ...] = ()  # quality checks that it still fails
    citations: tuple[Citation, ...] = ()
    lookups: tuple[Lookup, ...] = ()  # `seconds` and `usage` include the steps that made them
    steps: tuple[str, ...] = ()  # the replies of those steps
    caveats: tuple[str, ...] = ()  # what a reader should know about the model that spoke
    asked: str | None = None  # in a chat, the message that it answers
    final: bool = False  # it is the answer that ends a tool loop
    diff_was_cut: bool = False  # its agent, such as a small fallback, had no room for all of the diff
    taken_in: str | None = None  # the earlier run that took it and paid for it
    place: tuple[int, ...] = ()  # sorts turns into protocol order
    without: dict[str, str] = {}  # lost turns that this one went on without, and why each failed

    @property
    def preparatory(self) -> bool:
        """A panel's lone agent has its own name for a key, and may be called `prepare`."""
        return self.key.startswith(PREPARATION) and self.key.partition(STEP)[0] != self.seat


# The fields of a turn that are stored, and never printed.
BOOKKEEPING = {"diff_was_cut", "place", "without", "steps"}


class UserMessage(Value):
    """What the user said to a run that was going on."""

    sent: str  # UTC, ISO 8601; it also tells one message from another
    text: str
    source: str | None = None  # the id by which it is cited
    before: str | None = None  # the key of the first turn that heard it, if one has


class Parent(Value):
    """The finished run that a run builds on. It may have been forgotten since."""

    run: str
    sources: tuple[str, ...]  # the ids of those that it had


class Plan(Value):
    """All that a run was asked to do. Resume reads this, not today's config."""

    protocol: str
    subject: str
    seats: dict[str, Seat]
    options: dict[str, Any] = {}  # the protocol's own, with the config's defaults filled in
    setup: dict[str, Any] = {}  # what the protocol looked up before the run, such as a panel's files
    served: bool = False  # an MCP server started it, so a server may resume it unasked
    language: str | None = None
    date: str
    folder: str
    output_dir: str
    max_cost: float | None = None
    key_variables: tuple[str, ...] = ()  # names of variables, other than the agents', whose values are secret
    document_tokens: int = 0  # how much of the sources every seat is shown
    background: tuple[tuple[str, str, str], ...] = ()  # an earlier run: each part's kind, label and text
    lookups: int = 0  # the steps in which a turn may look things up
    lookup_tokens: int = 0  # kept free of documents, for what is looked up and what was cited
    cited: tuple[str, ...] = ()  # the ids of the passages that an earlier run cited
    terse: bool = False  # a seat writes slowly, so all are asked for less
    small: tuple[str, ...] = ()  # the seated agents that are helped to cite
    skipped: tuple[str, ...] = ()  # files that were not read, or not wholly, each with the cause
    unseen: str = ""  # what the seats are told of those
    cites: bool = True  # whether the seats cite passages by their ids
    audited: bool = False  # whether an auditor reads the cited claims
    auditor: Seat | None = None  # if the user named one; else each judge's agent audits
    parent: Parent | None = None
    asks_about: str | None = None  # of a chat: the earlier run, of whose text it holds a copy

    def looks_up(self, seat: Seat) -> bool:
        return bool(self.lookups) and seat.agent.name not in self.small

    @property
    def title(self) -> str:
        """The subject, unless the protocol found a better name for the run."""
        return str(self.setup.get("title", self.subject))

    @property
    def all_seats(self) -> list[Seat]:
        return [*self.seats.values(), *filter(None, [self.auditor])]


class Outcome(Value):
    """What a protocol concluded."""

    result: dict[str, Any] = {}
    stopped_early: bool = False
