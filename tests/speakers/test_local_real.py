"""SmolLM2-135M from the hub, converted by rebut, then served by llama.cpp and by a real Ollama."""

import asyncio
import json
import os
import socket
import subprocess
import time
from pathlib import Path

import httpx2
import psutil
import pytest

from rebut.core.errors import SpeakerError
from rebut.core.prompt import Material, Prompt
from rebut.core.speaker import Request
from rebut.core.types import Agent
from rebut.speakers.local.speaker import LocalSpeaker
from rebut.speakers.ollama.speaker import OllamaSpeaker
from tests.support.environment import CLOSED_URL, scrubbed

pytestmark = [pytest.mark.real, pytest.mark.timeout(600)]

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
OLLAMA = os.environ.get("REBUT_TEST_OLLAMA")
HF_HOME = os.environ.get("HF_HOME") or str(Path.home() / ".cache" / "huggingface")
CAPITAL = Request("a", Prompt("What is the capital of France? Answer in one sentence."))
VERDICT = {
    "type": "object",
    "properties": {"view": {"enum": ["bullish", "bearish"]}, "score": {"enum": [1, 2, 3]}},
    "required": ["view", "score"],
    "additionalProperties": False,
}
REPORT = Material("document", "S1", "\n".join(f"Shop {n} sold {n * 37} lamps." for n in range(40)))


async def prepared(**settings):
    speaker = LocalSpeaker(Agent(name="local", provider="local", model=MODEL, **settings))
    try:
        await speaker.check()
        await speaker.prepare(lambda *_: None)
    except SpeakerError as error:
        await speaker.close()
        if error.kind == "auth":
            pytest.skip(f"THE REAL MODEL WAS NOT TESTED: {error}")
        raise
    return speaker


@pytest.fixture
async def local(monkeypatch):
    monkeypatch.setenv("HF_HOME", HF_HOME)
    speaker = await prepared(temperature=0)
    yield speaker
    await speaker.close()


@pytest.fixture
async def ollama(local, tmp_path):
    """The address of our own Ollama server, which holds the converted model as `smol`."""
    if not OLLAMA:
        pytest.skip("OLLAMA WAS NOT TESTED: set REBUT_TEST_OLLAMA to the path of the ollama program")
    await local.close()
    [converted] = Path(HF_HOME).glob("assets/rebut/*SmolLM2-135M-Instruct/main/model.gguf")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"http://127.0.0.1:{free.getsockname()[1]}"
    environment = {
        **scrubbed(tmp_path),
        "OLLAMA_HOST": address,
        "OLLAMA_NO_CLOUD": "1",
        "HTTPS_PROXY": CLOSED_URL,
    }
    with (tmp_path / "log").open("wb") as log:
        server = subprocess.Popen([OLLAMA, "serve"], env=environment, stdout=log, stderr=log)
    try:
        while not answers(address):
            assert server.poll() is None, (tmp_path / "log").read_text()
            time.sleep(0.1)
        (tmp_path / "Modelfile").write_text(f"FROM {converted}\n")
        subprocess.run([OLLAMA, "create", "smol"], env=environment, cwd=tmp_path, check=True)
        yield address
    finally:
        server.terminate()
        server.wait()


def answers(address):
    try:
        return httpx2.get(address, trust_env=False).is_success
    except httpx2.TransportError:
        return False


async def speaks_and_follows_a_schema(speaker):
    pieces = []
    reply = await speaker.reply(CAPITAL, pieces.append)
    assert "Paris" in reply.text
    assert len(pieces) > 1
    assert "".join(pieces) == reply.text
    assert reply.usage.input_tokens > 10
    verdict = await speaker.reply(Request("a", Prompt("Rate the shop, in JSON."), VERDICT), print)
    assert json.loads(verdict.text)["view"] in ("bullish", "bearish")
    with pytest.raises(SpeakerError) as caught:
        await speaker.reply(Request("a", Prompt("lamp " * 9000)), print)
    assert caught.value.kind == "too_long"


async def test_embedded_model_speaks(local):
    await speaks_and_follows_a_schema(local)


async def test_second_prompt_reads_the_documents_from_the_cache(local):
    for task in ("Rate the shops.", "Now rate them again."):
        reply = await local.reply(Request("a", Prompt("Be brief.", (REPORT,), task=task), VERDICT), print)
    assert reply.usage.cached_tokens > 0.9 * reply.usage.input_tokens


async def test_a_cancelled_call_stops_computing(local):
    endless = {"type": "array", "items": {"type": "boolean"}, "minItems": 1000}
    call = asyncio.create_task(local.reply(Request("a", CAPITAL.prompt, endless), lambda _: call.cancel()))
    with pytest.raises(asyncio.CancelledError):
        await call
    [worker] = [child for child in psutil.Process().children() if "-P" in child.cmdline()]
    await asyncio.sleep(2)
    assert worker.cpu_percent(0.5) < 10
    assert "Paris" in (await local.reply(CAPITAL, print)).text


async def test_real_ollama(ollama):
    def seat(**settings):
        return OllamaSpeaker(Agent(name="o", provider="ollama", base_url=ollama, temperature=0, **settings))

    speaker, brief, absent = seat(), seat(max_tokens=2), seat(model="absent")
    profile = await speaker.check()
    assert (profile.model, profile.context_tokens) == ("smol:latest", 8192)
    await speaks_and_follows_a_schema(speaker)
    repeated = Request("a", Prompt("Be brief.", (REPORT,), task="Rate the shops."), VERDICT)
    first, cached = [await speaker.reply(repeated, print) for _ in range(2)]
    assert cached.usage.input_tokens == first.usage.input_tokens
    with pytest.raises(SpeakerError, match="token limit"):
        await brief.reply(CAPITAL, print)
    with pytest.raises(SpeakerError, match="ollama pull absent"):
        await absent.check()
    for each in (speaker, brief, absent):
        await each.close()
