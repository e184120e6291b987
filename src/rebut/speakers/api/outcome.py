"""From what pydantic-ai returns or raises to a reply or a failure, and its cost."""

import httpx2
from pydantic_ai import exceptions as errors
from pydantic_ai import messages

from rebut.core.errors import FailureKind, SpeakerError
from rebut.core.speaker import Reply
from rebut.core.types import Usage
from rebut.speakers.api import faults
from rebut.speakers.api.catalog import find_listing
from rebut.speakers.api.endpoint import Endpoint
from rebut.speakers.api.providers import COMPATIBLE
from rebut.speakers.limits import TooMuchOutput
from rebut.system.http import error_message, retry_after

_KINDS: tuple[tuple[type[Exception], FailureKind], ...] = (
    (errors.ModelContextWindowExceededError, "too_long"),
    (errors.ModelQuotaExceededError, "quota"),
    (errors.ModelAuthenticationError, "auth"),
    (errors.ModelNotFoundError, "unknown_model"),
    (errors.ModelRateLimitError, "rate_limit"),
)
# Compatible servers' own finish reasons, which would pass for success.
_ABORTED = ("abort", "error", "insufficient_system_resource", "network_error")
_CUT = ("model_length", "max_tokens")


def reply_of(endpoint: Endpoint, model: str, response: messages.ModelResponse, cap: int | None) -> Reply:
    """Raises SpeakerError unless the reply is whole."""
    text = "".join(part.content for part in response.parts if isinstance(part, messages.TextPart))
    usage = usage_of(endpoint, model, response)
    if failure := _shortfall(endpoint, model, response, bool(text.strip()), cap):
        failure.usage = usage
        raise failure
    return Reply(text, response.model_name or model, usage or Usage())


def _shortfall(
    endpoint: Endpoint, model: str, response: messages.ModelResponse, has_text: bool, cap: int | None
) -> SpeakerError | None:
    details = response.provider_details or {}
    reason = str(details.get("finish_reason") or "")
    if response.finish_reason == "content_filter" or details.get("refusal"):
        return faults.filtered(endpoint, str(details.get("refusal") or ""))
    if reason == "model_context_window_exceeded":
        return faults.refusal(endpoint, model, "too_long")
    # A vendor's words for success are known. A compatible server has its own, such as "eos".
    unknown = reason and not response.finish_reason and endpoint.provider != COMPATIBLE
    cut = response.finish_reason == "length" or reason in _CUT
    if not cut and (response.finish_reason == "error" or reason in _ABORTED or unknown):
        return faults.refusal(endpoint, model, "unavailable", reason)
    if not cut and response.state != "complete":
        return faults.dropped(endpoint)
    reasoned = any(isinstance(part, messages.ThinkingPart) for part in response.parts) or any(
        response.usage.details.get(name) for name in ("reasoning_tokens", "thoughts_tokens")
    )
    fix = "Raise the agent's max_tokens, or seat another model."
    if reasoned and not has_text:
        cause = "The model spent its tokens on reasoning and gave no text."
        return SpeakerError("cut" if cut else "empty", cause, fix, cut_at=cap if cut else None)
    cause = "The reply was cut off at the token limit."
    return SpeakerError("cut", cause, fix, cut_at=cap) if cut else None


def failure_of(endpoint: Endpoint, model: str, error: Exception, *, started: bool) -> SpeakerError:
    if endless := _stopped_by(error):
        return endless
    if isinstance(error, errors.ContentFilterError):
        return faults.filtered(endpoint, error_message(error.body))
    if isinstance(error, errors.ModelInvalidResponseError) or isinstance(error.__cause__, ValueError):
        return faults.unreadable(endpoint)
    if isinstance(error, errors.ModelConnectionError | httpx2.TransportError):
        return faults.dropped(endpoint) if started else faults.unreachable(endpoint, error)
    if isinstance(error, errors.UserError):
        return faults.refusal(endpoint, model, "rejected", str(error))
    if isinstance(error, errors.UnexpectedModelBehavior) or not isinstance(error, errors.ModelAPIError):
        return faults.unreadable(endpoint)
    # A redirect has its status only on the SDK's own error.
    answer = getattr(error.__cause__, "response", None)
    redirect = answer.status_code if isinstance(answer, httpx2.Response) and answer.is_redirect else None
    status = error.status_code if isinstance(error, errors.ModelHTTPError) else redirect
    words = error_message(error.body) or ("" if status else error.message)
    known = next((kind for category, kind in _KINDS if isinstance(error, category)), None)
    delay = error.retry_after or retry_after(getattr(error, "headers", None) or {})
    kind = faults.kind_of(status, words, known, delay)
    return faults.refusal(endpoint, model, kind, words, status, delay)


def usage_of(endpoint: Endpoint, model: str, response: messages.ModelResponse) -> Usage | None:
    used = response.usage
    if not used.input_tokens:  # no prompt is empty, so the server did not count
        return None
    cost = None if used.cost is None else float(used.cost)  # as billed, where the server says
    listing = find_listing(endpoint, response.model_name) or find_listing(endpoint, model)
    if cost is None and listing:
        cached = used.cache_read_tokens, used.cache_write_tokens
        cost = listing.cost(used.input_tokens, *cached, used.output_tokens)
    silent_on_cache = endpoint.provider == COMPATIBLE and "cache_read_tokens" not in vars(used)
    return Usage(
        input_tokens=used.input_tokens,
        cached_tokens=None if silent_on_cache else used.cache_read_tokens,
        output_tokens=used.output_tokens,
        cost_usd=cost,
    )


def _stopped_by(error: BaseException | None) -> TooMuchOutput | None:
    """The SDKs wrap what the transport raises."""
    while error is not None and not isinstance(error, TooMuchOutput):
        error = error.__cause__
    return error
