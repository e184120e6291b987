"""What the user is told of an agent's settings that its speaker cannot honour."""

from collections.abc import Iterable

from rebut.core.errors import SpeakerError
from rebut.core.types import Agent

MODEL_SETTINGS = ("temperature", "max_tokens", "base_url")  # for a speaker that calls the model itself


def without_effect(agent: Agent, kind: str, settings: Iterable[str] = MODEL_SETTINGS) -> tuple[str, ...]:
    """A notice for each of these settings that the agent has. `kind` is what it is, such as "a command"."""
    return tuple(
        f"{setting} has no effect on '{agent.name}': it is not passed to {kind}."
        for setting in settings
        if getattr(agent, setting) is not None
    )


def require_window(agent: Agent, model: str, trained: int | None) -> None:
    if agent.context_tokens and trained and agent.context_tokens > trained:
        raise SpeakerError(
            "rejected",
            f"context_tokens is {agent.context_tokens}, but {model} can read only {trained} tokens.",
            "Lower it, or name another model.",
        )
