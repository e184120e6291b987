"""The speaker for `ollama` and `ollama:MODEL`."""

from typing import Any
from urllib.parse import urlsplit

from rebut.core.errors import SpeakerError
from rebut.core.speaker import OnText, Profile, Reply, Request, Speaker
from rebut.core.types import FREE, Agent, Usage
from rebut.speakers.limits import capped
from rebut.speakers.ollama.address import calls_ollama_com
from rebut.speakers.ollama.server import SHORTEN, Server, not_pulled
from rebut.speakers.settings import require_window
from rebut.system.http import is_loopback

_CONTEXT_CAP = 16_384  # Ollama reserves memory for the whole window, used or not
_UNKNOWN_CONTEXT = 8_192
_SUGGESTED_MODEL = "granite3.3"


class OllamaSpeaker(Speaker):
    """It does not `prepare`: loading the model early could evict one that another seat is using."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._server = Server(agent)
        self._profile: Profile | None = None

    async def check(self) -> Profile:
        with self._server.reading():
            model, shown = await self._choose_model()
            info = shown.get("model_info") or {}
            trained = int(info.get(f"{info.get('general.architecture')}.context_length") or 0)
        require_window(self._agent, model, trained)
        # A local server passes calls for a cloud model on to another host.
        host = urlsplit(shown.get("remote_host") or self._server.address).hostname or ""
        hosted = bool(shown.get("remote_host")) or calls_ollama_com(self._agent)
        self._profile = Profile(
            model=model,
            recipient="this machine" if is_loopback(host) else host,
            context_tokens=self._agent.context_tokens or min(trained or _UNKNOWN_CONTEXT, _CONTEXT_CAP),
            longest_reply=_CONTEXT_CAP,
            price=None if hosted else FREE,
            remote_api=hosted,
            timeout=900,
            concurrency=1,  # Ollama queues by default, and the wait would count against the deadline
        )
        return self._profile

    async def reply(self, request: Request, on_text: OnText) -> Reply:
        profile = self._profile or await self.check()
        prompt = str(request.prompt)
        cap = request.max_tokens or self._agent.max_tokens
        options = {
            "num_ctx": profile.context_tokens,  # constant, since a change reloads the model
            "num_predict": cap,
            "temperature": self._agent.temperature,
        }
        body = {
            "model": profile.model,
            "messages": [{"role": "user", "content": prompt}],
            "stream": True,
            "truncate": False,
            "shift": False,
            "options": {name: value for name, value in options.items() if value is not None},
            **({} if request.binding_schema is None else {"format": request.binding_schema}),
        }
        pieces: list[str] = []
        thought = False
        on_text = capped(on_text, "Ollama")
        async with self._server.chat(body) as chunks:
            async for chunk in chunks:
                with self._server.reading():
                    message = chunk.get("message") or {}
                    thought = thought or bool(message.get("thinking"))
                    text = str(message.get("content") or "")
                if text:
                    pieces.append(text)
                    on_text(text)
                if chunk.get("done"):
                    with self._server.reading():
                        return _finish(profile, prompt, "".join(pieces), thought, chunk, cap)
        raise SpeakerError("incomplete", "Ollama's reply ended before it was finished.")

    async def close(self) -> None:
        await self._server.close()

    async def _choose_model(self) -> tuple[str, dict[str, Any]]:
        wanted = self._agent.model
        if wanted and (shown := await self._server.show(wanted)):
            if not _can_chat(wanted, shown):
                raise SpeakerError("unknown_model", f"'{wanted}' cannot chat.", "Name a chat model.")
            return wanted, shown
        installed = await self._server.installed()
        if wanted:
            for name, entry in installed.items():
                if name.lower() in (wanted.lower(), f"{wanted.lower()}:latest"):
                    return wanted, entry
            raise not_pulled(wanted, list(installed))
        for name, entry in installed.items():
            shown = {**entry, **await self._server.show(name)}
            if _can_chat(name, shown) and not shown.get("remote_host"):
                return name, shown
        raise SpeakerError(
            "unknown_model",
            f"Ollama at {self._server.address} has no chat model installed.",
            f"Pull one, for example: ollama pull {_SUGGESTED_MODEL}",
        )


def _can_chat(name: str, shown: dict[str, Any]) -> bool:
    if capabilities := shown.get("capabilities"):
        return "completion" in capabilities
    family = (shown.get("details") or {}).get("family", "")
    return "embed" not in name.lower() and "bert" not in family


def _finish(
    profile: Profile, prompt: str, text: str, thought: bool, end: dict[str, Any], cap: int | None
) -> Reply:
    read = end.get("prompt_eval_count")
    usage = Usage(
        input_tokens=read,
        cached_tokens=end.get("prompt_eval_cached_count"),
        output_tokens=end.get("eval_count"),
        cost_usd=0.0 if profile.price else None,
    )
    # Older servers ignore `truncate` and cut the prompt silently. Then it fills the window, or it has
    # fewer tokens than words.
    if read and (read >= profile.context_tokens - 1 or read < 0.75 * len(prompt.split())):
        raise SpeakerError("too_long", f"Ollama cut the prompt to {read} tokens.", SHORTEN, usage=usage)
    cut = end.get("done_reason") == "length"
    cut_at = cap if cut else None
    if thought and not text.strip():
        raise SpeakerError(
            "cut" if cut else "empty",
            f"{profile.model} spent its whole reply on thinking, and gave no answer.",
            "Raise the agent's max_tokens and context_tokens, or name a model that thinks less.",
            usage=usage,
            cut_at=cut_at,
        )
    if cut:
        fix = "Raise the agent's max_tokens and context_tokens."
        raise SpeakerError(
            "cut", "The reply was cut off by the token limit.", fix, usage=usage, cut_at=cut_at
        )
    return Reply(text, profile.model, usage)
