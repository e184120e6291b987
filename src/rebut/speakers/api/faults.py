"""What the user is told when an API fails: the cause, in the server's words too, and the fix."""

import re

from rebut.core.errors import FailureKind, SpeakerError
from rebut.speakers.api.endpoint import Endpoint
from rebut.speakers.api.providers import NO_FREE_TIER, PROVIDERS, free_tier_advice

_LATER = "Try again later, or give the agent a fallback."
_BY_STATUS: dict[int, FailureKind] = {
    401: "auth",
    402: "quota",
    403: "auth",
    408: "timeout",
    409: "unavailable",
    413: "too_long",
    429: "rate_limit",
    529: "rate_limit",
}
# Compatible servers share no error codes, and put these under 400, 404, 422 or 500.
_BY_WORDS: dict[FailureKind, str] = {
    "too_long": r"context (length|size|window|limit)|(prompt|input) is too long|maximum number of tokens",
    "quota": r"credit balance|insufficient (credits|quota|balance)",
    "unknown_model": r"model\b.{0,120}(not found|not exist)|(unknown|invalid|not a valid) model",
}
# Where the status and the error code point the wrong way. The first match wins.
_MISLEADING: tuple[tuple[int, str, FailureKind], ...] = (
    (403, r"flagged|moderation|guardrail|request blocked", "rejected"),  # OpenRouter
    (403, r"key limit exceeded", "quota"),  # OpenRouter
    (403, r"context length|max_new_tokens", "too_long"),  # Together
    (429, r"request too large", "too_long"),  # OpenAI: this one prompt is over a minute's allowance
    (429, r"insufficient balance|usage limit|free-models-per-day", "quota"),
    (429, NO_FREE_TIER, "quota"),  # Google names a delay, but no wait helps
)


def kind_of(status: int | None, words: str, coded: FailureKind | None, delay: float | None) -> FailureKind:
    """`coded` is what the vendor's error code or the status alone suggests."""
    if status == 404 and not re.search(r"model|endpoints found", words, re.IGNORECASE):
        return "rejected"  # a wrong path
    if status == 402 and delay is not None:
        return "rate_limit"  # OpenRouter holds credit for the calls in flight, and soon frees it
    for misleading, pattern, kind in _MISLEADING:
        if status == misleading and re.search(pattern, words, re.IGNORECASE):
            return kind
    if coded:
        return coded
    if status in _BY_STATUS:
        return _BY_STATUS[status]
    for kind, pattern in _BY_WORDS.items():
        if re.search(pattern, words, re.IGNORECASE):
            return kind
    return "rejected" if status and 300 <= status < 500 else "unavailable"


def failure(
    endpoint: Endpoint, kind: FailureKind, what: str, words: str, fix: str, retry_after: float | None = None
) -> SpeakerError:
    quoted = endpoint.quote(words).rstrip(".")
    cause = f"{endpoint.host} {what}: {quoted}." if quoted else f"{endpoint.host} {what}."
    return SpeakerError(kind, cause, fix, retry_after=retry_after)


def unreachable(endpoint: Endpoint, error: BaseException) -> SpeakerError:
    fix = f"Check {'that the server is running' if endpoint.is_loopback else 'the network'}"
    fix += f", and {endpoint.url_setting}."
    return failure(endpoint, "unavailable", "could not be reached", str(error), fix)


def bad_key(endpoint: Endpoint, words: str) -> SpeakerError:
    if endpoint.key_env is None:
        fix = "Put its key in an environment variable, and name that in the agent's api_key_env."
        return failure(endpoint, "auth", "wants a key", words, fix)
    fix = f"Check the key in {endpoint.key_env}, and that it may use this model."
    return failure(endpoint, "auth", "did not accept the key", words, fix)


def unreadable(endpoint: Endpoint) -> SpeakerError:
    fix = f"If this goes on, check that {endpoint.url_setting} is the address of an {endpoint.provider} API."
    return failure(endpoint, "unavailable", "sent something that is not a model's reply", "", fix)


def dropped(endpoint: Endpoint) -> SpeakerError:
    return failure(endpoint, "incomplete", "ended the stream before the reply was complete", "", _LATER)


def filtered(endpoint: Endpoint, words: str) -> SpeakerError:
    fix = "Reword the subject, or seat another agent."
    return failure(endpoint, "rejected", "refused to answer, or its content filter stepped in", words, fix)


def refusal(
    endpoint: Endpoint,
    model: str,
    kind: FailureKind,
    words: str = "",
    status: int | None = None,
    retry_after: float | None = None,
) -> SpeakerError:
    """An error that the server stated, as a status or as an event in the stream."""
    if kind == "auth":
        return bad_key(endpoint, words)
    wrong_address = status in (301, 302, 307, 308, 404, 405)
    suspect = endpoint.url_setting if wrong_address else "the subject and the agent's settings"
    what, fix = {
        "rate_limit": (
            "is overloaded" if status == 529 else "is limiting requests",
            "Try again later, or lower the agent's concurrency.",
        ),
        "quota": ("says that the credit or quota is used up", "Add credit, or seat another agent."),
        "too_long": (
            f"found the prompt too long for {model}",
            "Set the agent's context_tokens to what the model takes, or send less.",
        ),
        "unknown_model": (
            f"has no model '{model}'",
            f"Check the name: it may be retired or closed to your key. Name another, as {endpoint.provider}:MODEL.",
        ),
        "rejected": ("rejected the request", f"Check {suspect}, or seat another agent."),
    }.get(kind, ("failed", _LATER))
    if kind == "quota" and PROVIDERS[endpoint.provider].free_model not in (None, model):
        what = f"has no free tier for {model}" if re.search(NO_FREE_TIER, words) else what
        fix = free_tier_advice(endpoint.provider)
    return failure(endpoint, kind, f"{what} (HTTP {status})" if status else what, words, fix, retry_after)
