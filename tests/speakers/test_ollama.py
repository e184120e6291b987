import asyncio
import json
from itertools import repeat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.core.errors import SpeakerError
from rebut.core.prompt import Prompt
from rebut.core.speaker import Request
from rebut.core.types import FREE, Agent, Usage
from rebut.speakers.api.locality import is_local
from rebut.speakers.ollama.address import parse_address
from rebut.speakers.ollama.speaker import OllamaSpeaker
from tests.support.environment import CLOSED_URL
from tests.support.failing import failure
from tests.support.ollama import Answer, OllamaServer, done, model, say
from tests.support.vendors import Raw, Vendor

REQUEST = Request("a", Prompt("Is it wise?"))


@pytest.fixture
def server(monkeypatch):
    with OllamaServer() as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url.removeprefix("http://"))
        yield server


@pytest.fixture
async def seat():
    speakers = []

    def make(**settings):
        speakers.append(OllamaSpeaker(Agent(name="ollama", provider="ollama", **settings)))
        return speakers[-1]

    yield make
    for speaker in speakers:
        await speaker.close()


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        (":8080", "http://127.0.0.1:8080"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (' "box" ', "http://box:11434"),
        ("box:1/", "http://box:1"),
        ("::1", "http://[::1]:11434"),
        ("[::]:9", "http://[::1]:9"),
        ("http://box", "http://box"),
        ("https://box/ollama/v1/", "https://box/ollama"),
    ],
)
def test_address_forms(text, url):
    assert parse_address(text) == url


@pytest.mark.parametrize("text", ["box:port", "box:70000", "ftp://box", "http://me:secret@box", "a b"])
def test_bad_address(text):
    with pytest.raises(SpeakerError, match="OLLAMA_HOST") as caught:
        parse_address(text)
    assert "secret" not in str(caught.value)


@given(st.text("htps:/[]@.01ab ", max_size=20))
def test_any_address_gives_a_url_or_a_clear_error(text):
    try:
        assert parse_address(text).startswith(("http://", "https://"))
    except SpeakerError as error:
        assert error.kind == "rejected"


async def test_streams_with_one_window_and_no_truncation(server, seat):
    speaker, pieces, schema = seat(temperature=0, max_tokens=50), [], {"type": "object"}
    profile = await speaker.check()
    reply = await speaker.reply(REQUEST, pieces.append)
    await speaker.reply(Request("a", Prompt("word " * 500), schema), print)
    assert (profile.recipient, profile.price) == ("this machine", FREE)
    assert (pieces, reply.text, reply.model) == (["Hello", " there"], "Hello there", "talker:latest")
    assert reply.usage == Usage(input_tokens=13, output_tokens=2, cost_usd=0)
    for chat in server.chats:
        assert chat["options"] == {"num_ctx": 16_384, "num_predict": 50, "temperature": 0}
        assert (chat["truncate"], chat["shift"], "think" in chat) == (False, False, False)
    assert [chat.get("format") for chat in server.chats] == [None, schema]


async def test_picks_a_chat_model_that_stays_on_the_server(server, seat):
    server.models = {
        "vectors:latest": model(capabilities=["embedding"]),
        "big:cloud": model(remote_host="https://models.example:443"),
        "small:1b": model(context=4096),
    }
    profile = await seat().check()
    assert (profile.model, profile.context_tokens) == ("small:1b", 4096)
    cloud = await seat(model="big:cloud").check()
    assert (cloud.recipient, cloud.price) == ("models.example", None)
    assert "cannot chat" in str(await failure(seat(model="vectors").check()))


def test_only_ollamas_own_service_is_not_local(monkeypatch):
    plain = Agent(name="ollama", provider="ollama", model="gpt-oss:120b")
    assert is_local(plain.but(base_url="http://my-ollama.company.test"))
    assert not is_local(plain.but(base_url="https://ollama.com"))
    monkeypatch.setenv("OLLAMA_HOST", "https://ollama.com")
    assert not is_local(plain)


async def test_context_tokens_lifts_the_cap_up_to_the_models_own_window(server, seat):
    assert (await seat(context_tokens=100_000).check()).context_tokens == 100_000
    assert "131072" in str(await failure(seat(context_tokens=200_000).check()))


async def test_each_missing_piece_has_its_own_fix(server, seat):
    assert "ollama serve" in str(await failure(seat(base_url=CLOSED_URL).check()))
    assert "is an Ollama server" in str(await failure(seat(base_url=f"{server.url}/other").check()))
    missing = await failure(seat(model="qwen3").check())
    assert missing.kind == "unknown_model"
    assert "Installed: talker:latest. Run: ollama pull qwen3" in str(missing)
    server.models = {}
    assert "no chat model installed" in str(await failure(seat().check()))


@pytest.mark.parametrize("name", [None, "talker"])
async def test_a_server_without_show(server, seat, name):
    server.has_show = False
    server.models = {"nomic-embed-text:latest": model(), **server.models}
    reply = await seat(model=name).reply(REQUEST, print)
    assert (reply.text, reply.model) == ("Hello there", name or "talker:latest")


async def test_key_is_sent_and_never_shown(server, seat, monkeypatch):
    server.key = "right"
    assert "BOX_KEY" in str(await failure(seat(api_key_env="BOX_KEY").check()))
    monkeypatch.setenv("BOX_KEY", "mistaken")
    error = await failure(seat(api_key_env="BOX_KEY").check())
    assert (error.kind, "mistaken" in str(error)) == ("auth", False)
    monkeypatch.setenv("BOX_KEY", "right")
    assert (await seat(api_key_env="BOX_KEY").check()).model == "talker:latest"


async def test_loopback_skips_the_proxy(server, seat, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", CLOSED_URL)
    monkeypatch.setenv("ALL_PROXY", CLOSED_URL)
    assert (await seat().reply(REQUEST, print)).text == "Hello there"


@pytest.mark.parametrize("body", [{"models": ["talker"]}, {"models": [{"id": 1}]}, {"models": 7}, [1]])
async def test_another_program_on_the_port_is_named(seat, body):
    with Vendor() as other:
        other.on_get = Raw(200, body)
        assert "other than Ollama's" in str(await failure(seat(base_url=other.url).check()))


async def test_loopback_skips_the_proxy_over_https_too(seat, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "no such scheme://x")
    error = await failure(seat(base_url=CLOSED_URL.replace("http:", "https:")).check())
    assert "does not answer" in str(error)


async def test_a_certificate_file_that_is_gone_is_named(seat, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "gone.pem"))
    error = await failure(seat(base_url=CLOSED_URL.replace("http:", "https:")).check())
    assert "SSL_CERT_FILE" in str(error)


async def test_thinking_stays_out_and_lines_may_split_anywhere(server, seat):
    line = json.dumps(say("Ja\u2028é"), ensure_ascii=False).encode() + b"\n"
    cut = line.index("é".encode()) + 1
    server.answers = [Answer([say(thinking="Hmm"), line[:cut], line[cut:], done()])]
    pieces = []
    assert (await seat().reply(REQUEST, pieces.append)).text == "Ja\u2028é"
    assert pieces == ["Ja\u2028é"]


@pytest.mark.parametrize(
    ("answer", "kind", "words"),
    [
        (Answer([say("Half"), done("length")]), "cut", "token limit"),
        (Answer([say(thinking="Hmm"), done()]), "empty", "thinking"),
        (Answer([say(thinking="Hmm"), done("length")]), "cut", "thinking"),
        (Answer([say("Half"), {"error": "runner crashed"}]), "unavailable", "runner crashed"),
        (Answer([say("Half")], ending="drop"), "incomplete", "dropped"),
        (Answer([say("Half")]), "incomplete", "before it was finished"),
        (Answer([b"<html>"]), "unavailable", "other than"),
        (Answer([{"message": "Hello"}]), "unavailable", "other than"),
        (Answer([say("Sure"), done(eval_count="many")]), "unavailable", "other than"),
        (Answer([{"error": "server busy"}], 503), "unavailable", "server busy"),
        (Answer([{"error": "slow down"}], 429, {"Retry-After": "7"}), "rate_limit", "slow down"),
        (Answer([{"error": "the input length exceeds the context length"}], 400), "too_long", "fewer"),
        (Answer([{"error": "you've reached your weekly usage limit"}], 429), "quota", "reset"),
        (Answer([{"error": "payment required"}], 402), "quota", "credit"),
        (Answer(repeat(say("y" * 99_999))), "rejected", "more than 2,000,000 characters"),
        (Answer(repeat(say(thinking="y" * 99_999))), "rejected", "more than 64,000,000 bytes"),
        (Answer(repeat(b"y" * 99_999)), "rejected", "on one line"),
        (Answer(repeat(b"y" * 99_999), 500), "rejected", "on one line"),
        (Answer([{"error": "invalid format"}], 400), "rejected", "invalid format"),
        (Answer([{"error": "model requires more system memory"}], 500), "rejected", "smaller model"),
        (Answer([say("Sure"), done(prompt_eval_count=16_384)]), "too_long", "cut the prompt"),
        (Answer([say("Sure"), done(prompt_eval_count=2_048)]), "too_long", "cut the prompt"),
    ],
)
async def test_faults(server, seat, answer, kind, words):
    server.answers = [answer]
    error = await failure(seat().reply(Request("a", Prompt("word " * 5000)), len))
    assert (error.kind, error.retry_after) == (kind, 7 if answer.headers else None)
    assert words in str(error)


async def test_cancelling_hangs_up(server, seat):
    server.answers = [Answer([say("Half")], ending="hang")]
    call = asyncio.create_task(seat().reply(REQUEST, lambda _: call.cancel()))
    with pytest.raises(asyncio.CancelledError):
        await call
    assert await asyncio.to_thread(server.hung_up.wait, 10)
