"""Model APIs: Anthropic, OpenAI, Google, OpenRouter and OpenAI-compatible servers."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rebut.speakers.api.speaker import ApiSpeaker

__all__ = ["ApiSpeaker"]


def __getattr__(name: str) -> object:
    # Every run reads the table in `providers`; only a run on an API should load the rest.
    if name != "ApiSpeaker":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from rebut.speakers.api.speaker import ApiSpeaker

    return ApiSpeaker
