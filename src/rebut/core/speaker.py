"""What the floor asks of the code that reaches a model."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from rebut.core.prompt import Prompt
from rebut.core.types import Price, Usage

OnText = Callable[[str], None]
OnProgress = Callable[[str, int, int], None]  # what is being done, bytes done, bytes in all
_SMALL_WINDOW = 16_000  # tokens


@dataclass(frozen=True)
class Download:
    name: str
    size: int | None  # bytes


class PriceList(Protocol):
    """A model's published prices, with those for long prompts and for the cache."""

    @property
    def density(self) -> float:
        """The vendor's count of a text's tokens, against ours."""

    def dearest(self, prompt_tokens: int) -> Price: ...

    def foresee(
        self, input_tokens: int, cache_reads: int, cache_writes: int, output_tokens: int
    ) -> float: ...


@dataclass(frozen=True)
class Profile:
    """What a check learned about an agent. The agent's own settings win over these."""

    model: str | None
    recipient: str  # who receives the documents, such as "api.anthropic.com" or "this machine"
    context_tokens: int
    reply_tokens: int = 4096  # the part of the context that is kept free for the reply
    document_tokens: int | None = None  # a lower limit on documents, for a model that reads slowly
    longest_reply: int | None = None  # the highest cap that it takes; None if it heeds no cap
    price: Price | None = None
    price_list: PriceList | None = None
    caches: bool = False  # a prompt that begins as an earlier one did is billed less
    added_tokens: int = 0  # that a CLI puts in every prompt
    remote_api: bool = False  # so it bills, whether or not its price is known
    embedded: bool = False
    starts_early: bool = False  # its speaker can `stand_by`
    timeout: float = 600
    concurrency: int = 32
    download: Download | None = None  # what `prepare` would have to fetch
    notices: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()  # notices that the reader of a verdict needs too

    @property
    def bills_unseen(self) -> bool:
        return self.remote_api and not self.price

    @property
    def small(self) -> bool:
        """Too weak to audit claims, or to cite without help."""
        return self.embedded or self.context_tokens < _SMALL_WINDOW

    @property
    def prompt_tokens(self) -> int:
        return self.context_tokens - min(self.reply_tokens, self.context_tokens // 4)


class Standby(ABC):
    """A program that was started before its turn. It calls no model until a request brings it back."""

    @abstractmethod
    def fits(self, prompt: Prompt) -> bool:
        """Whether it still waits, and has been fed only what this prompt begins with."""

    @abstractmethod
    async def end(self) -> None:
        """Leaves nothing running, whether or not it was used."""


@dataclass(frozen=True)
class Request:
    seat: str
    prompt: Prompt  # already asks for JSON and shows the schema, when there is one
    schema: dict[str, Any] | None = None
    max_tokens: int | None = None  # the cost limit's cap, thinking included; never above the agent's own
    # To be called once the model has read the prompt, by a speaker whose profile `caches`.
    on_begin: Callable[[], None] = field(default=lambda: None, compare=False)
    may_call: bool = False  # the reply may be a call to a tool, which does not fit the schema
    standby: Standby | None = field(default=None, compare=False)  # from this speaker's `stand_by`

    @property
    def binding_schema(self) -> dict[str, Any] | None:
        """The schema, if the model may be held to it."""
        return None if self.may_call else self.schema


@dataclass(frozen=True)
class Reply:
    text: str
    model: str | None = None
    usage: Usage = field(default_factory=Usage)


class Speaker(ABC):
    """Reaches one agent. Seats and runs share it, so calls may overlap."""

    @abstractmethod
    async def check(self) -> Profile:
        """Find out, spending nothing, whether the agent can speak. Raises SpeakerError if not."""

    def preload(self) -> None:  # noqa: B027
        """Says, before the check, that a call will follow, so that slow imports can begin."""

    def stand_by(self, start: str) -> Standby | None:
        """Start a program for a prompt that will begin with `start`. None if that cannot be done now."""
        return None

    async def prepare(self, on_progress: OnProgress) -> None:  # noqa: B027
        """Do slow set-up that no deadline should count: imports, a download, loading a model."""

    @abstractmethod
    async def reply(self, request: Request, on_text: OnText) -> Reply:
        """Make one attempt. Raises SpeakerError. When cancelled, leaves nothing running.

        The floor strips `<think>` text and rejects an empty reply, so a speaker need not.
        """

    async def close(self) -> None:  # noqa: B027
        """Release whatever outlives a call."""
