"""The embedded speaker with the real llama.cpp, on a tiny random model from a stand-in hub."""

import asyncio
import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import gguf
import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.core.errors import SpeakerError
from rebut.core.prompt import Material, Prompt
from rebut.core.speaker import Download, Request
from rebut.core.types import FREE, Agent
from rebut.speakers.local.chat import request_body
from rebut.speakers.local.checkpoint import read_checkpoint
from rebut.speakers.local.convert import convert
from rebut.speakers.local.header import context_length
from rebut.speakers.local.hub import choose_gguf
from rebut.speakers.local.speaker import LocalSpeaker
from tests.support.environment import CLOSED_URL
from tests.support.failing import failure

WIDTH, VOCABULARY, COMMIT = 64, 260, "c" * 40
YES = Request("a", Prompt("Say yes."), {"type": "string", "enum": ["yes"]})
SHAPES = {
    "model.embed_tokens": (VOCABULARY, WIDTH),
    "model.norm": (WIDTH,),
    **{f"model.layers.0.{name}_layernorm": (WIDTH,) for name in ("input", "post_attention")},
    **{f"model.layers.0.self_attn.{name}_proj": (WIDTH, WIDTH) for name in "qo"},
    **{f"model.layers.0.self_attn.{name}_proj": (WIDTH // 2, WIDTH) for name in "kv"},
    **{f"model.layers.0.mlp.{name}_proj": (WIDTH, WIDTH) for name in ("gate", "up", "down")},
}
WEIGHTS = {
    name: np.random.default_rng(seed).normal(0, 0.1, shape).astype(np.float32)
    for seed, (name, shape) in enumerate(SHAPES.items())
}


def checkpoint(**changes):
    """The files of a one-layer model in bfloat16."""
    header, data = {}, b""
    for name, values in WEIGHTS.items():
        stored = (values.view(np.uint32) >> 16).astype("<u2").tobytes()
        span = [len(data), len(data) + len(stored)]
        header[f"{name}.weight"] = {"dtype": "BF16", "shape": values.shape, "data_offsets": span}
        data += stored
    index = json.dumps(header).encode()
    letters = [*gguf.vocab.bytes_to_unicode().values(), "ab"]
    config = {
        "model_type": "llama",
        "vocab_size": VOCABULARY,
        "eos_token_id": 257,
        "rms_norm_eps": 1e-5,
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "max_position_embeddings": 512,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "num_key_value_heads": 1,
        **changes,
    }
    tokenizer = {
        "model": {"type": "BPE", "vocab": {t: n for n, t in enumerate(letters)}, "merges": [["a", "b"]]},
        "pre_tokenizer": {"type": "ByteLevel"},
        "added_tokens": [{"id": 257, "content": "<|end|>", "special": True}],
    }
    template = "{% for message in messages %}{{ message.content }}<|end|>{% endfor %}"
    return {
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "tokenizer_config.json": json.dumps({"chat_template": template}).encode(),
        "model.safetensors": len(index).to_bytes(8, "little") + index + data,
    }


def converted(folder, files):
    for name, content in files.items():
        (folder / name).write_bytes(content)
    target = folder / "tiny.gguf"
    convert(read_checkpoint("tiny", folder), [folder / "model.safetensors"], target, lambda *_: None)
    return target


class Hub(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        owner, name, *rest = self.path.partition("?")[0].removeprefix("/api/models").split("/")[1:]
        files = self.server.repos.get(f"{owner}/{name}", 404)
        if isinstance(files, int):
            return self.send_error(files)
        if rest[:1] == ["resolve"]:
            body = files[rest[2]]
        elif rest[:1] == ["tree"]:
            tree = [{"type": "file", "path": n, "size": len(c), "oid": "0"} for n, c in files.items()]
            body = json.dumps(tree).encode()
        else:
            config = json.loads(files.get("config.json", "{}"))
            body = json.dumps({"id": f"{owner}/{name}", "sha": COMMIT, "config": config}).encode()
        self.send_response(200)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        if self.command == "GET":
            self.server.fetched += rest[2:] if rest[:1] == ["resolve"] else []
            if self.server.stall and self.path.endswith(".safetensors"):
                self.server.stall.set()
                return self.rfile.read(1)
            self.wfile.write(body)
        return None

    do_HEAD = do_GET


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.repos, server.fetched, server.stall = {"acme/tiny": checkpoint()}, [], None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        monkeypatch.delenv("HF_HUB_CACHE", raising=False)
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        yield server
        server.shutdown()


@pytest.fixture
def tiny(tmp_path):
    return converted(tmp_path, checkpoint())


def workers():
    return [
        child for child in psutil.Process().children() if "rebut.speakers.local.worker" in child.cmdline()
    ]


@pytest.fixture
async def seat():
    speakers = []

    def make(model, **settings):
        speakers.append(LocalSpeaker(Agent(name="local", provider="local", model=str(model), **settings)))
        return speakers[-1]

    yield make
    for speaker in speakers:
        await speaker.close()
    assert not workers()


def test_conversion_keeps_the_weights_and_pairs_rotary_rows(tiny):
    tensors = {t.name: gguf.dequantize(t.data, t.tensor_type) for t in gguf.GGUFReader(tiny).tensors}
    paired = [head + row + half for head in (0, 32) for row in range(16) for half in (0, 16)]
    for name, rows in (("q", paired), ("k", paired[:32]), ("v", range(32))):
        expected = WEIGHTS[f"model.layers.0.self_attn.{name}_proj"][list(rows)]
        np.testing.assert_allclose(tensors[f"blk.0.attn_{name}.weight"], expected, atol=0.005)
    assert (len(tensors), context_length(tiny)) == (len(WEIGHTS), 512)


def test_a_failed_conversion_leaves_no_model(tmp_path):
    files = checkpoint()
    with pytest.raises(SpeakerError, match="damaged"):
        converted(tmp_path, {**files, "model.safetensors": files["model.safetensors"][:-100]})
    assert not list(tmp_path.glob("tiny.*"))


@given(st.binary(max_size=40), st.integers(0, 12))
def test_any_header_gives_a_length_or_a_clear_error(tmp_path_factory, value, kind):
    path = tmp_path_factory.getbasetemp() / "header.gguf"
    key = (2).to_bytes(8, "little") + (1).to_bytes(8, "little") + b"k" + kind.to_bytes(4, "little")
    path.write_bytes(b"GGUF" + bytes(12) + key + value)
    try:
        assert context_length(path) is None
    except SpeakerError as error:
        assert str(path) in str(error)


def test_only_a_tiny_model_gets_the_penalty_that_spoils_quotes():
    assert request_body(YES, 10, None, 1_500_000_000)["repeat_penalty"] == 1
    assert request_body(YES, 10, None, 150_000_000)["repeat_penalty"] > 1


def test_prose_ends_where_it_would_forge_another_speakers_turn():
    heard = Material("answer", "peer 1", "ANSWER: 18")
    (stop,) = request_body(Request("a", Prompt("Rules", transcript=(heard,))), 9, None, 10**9)["stop"]
    assert stop in f"Mine.\n{heard}" and stop not in "Use\n<answer>18</answer>"


def test_choice_among_quantizations():
    shards = {"q/m-Q4_K_M-00001-of-00002.gguf": 4, "q/m-Q4_K_M-00002-of-00002.gguf": 4}
    assert choose_gguf({"m-f16.gguf": 30, "m-Q4_0.gguf": 7, "mmproj-Q4_K_M.gguf": 1, **shards}) == shards
    assert choose_gguf({"m-f32.gguf": 60, "m-f16.gguf": 30, "README.md": 1}) == {"m-f16.gguf": 30}


async def test_downloads_and_converts_once_then_needs_no_hub(hub, seat, monkeypatch, capfd):
    speaker, progress, size = seat("acme/tiny"), [], sum(map(len, checkpoint().values()))
    assert ((await speaker.check()).download, hub.fetched) == (Download("acme/tiny", size), [])
    await speaker.prepare(lambda *step: progress.append(step))
    assert ("Downloading acme/tiny", size, size) in progress
    assert progress[-1][0] == "Converting acme/tiny"
    await speaker.close()
    monkeypatch.setenv("HF_ENDPOINT", CLOSED_URL)
    again = seat("acme/tiny")
    profile = await again.check()
    assert (profile.download, profile.context_tokens, profile.price) == (None, 512, FREE)
    await again.prepare(lambda *step: pytest.fail(f"repeated {step}"))
    assert (await again.reply(YES, lambda _: None)).text.strip() == '"yes"'
    assert capfd.readouterr() == ("", "")


async def test_prefers_the_publishers_gguf(hub, seat, tiny, monkeypatch):
    hub.repos["acme/tiny-GGUF"] = {"tiny-Q4_K_M.gguf": tiny.read_bytes(), "tiny-f16.gguf": b"large"}
    await seat("acme/tiny").prepare(print)
    assert hub.fetched == ["tiny-Q4_K_M.gguf"]
    monkeypatch.setenv("HF_ENDPOINT", CLOSED_URL)
    assert (await seat("acme/tiny").check()).download is None


def test_two_processes_convert_once(hub):
    code = "from rebut.speakers.local.files import HubModel; HubModel('acme/tiny', None).obtain(print)"
    pair = [subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) for _ in range(2)]
    assert sorted(b"Converting" in process.communicate()[0] for process in pair) == [False, True]
    assert [process.returncode for process in pair] == [0, 0]


@pytest.mark.parametrize(
    ("files", "kind", "words"),
    [
        (404, "unknown_model", "Check the name"),
        (403, "auth", "refused"),
        (checkpoint(model_type="mamba"), "rejected", "architecture is 'mamba'"),
        (checkpoint(rope_scaling={"rope_type": "yarn"}), "rejected", "RoPE scaling"),
    ],
)
async def test_unusable_hub_models_fetch_no_weights(hub, seat, files, kind, words):
    hub.repos["acme/tiny"] = files
    error = await failure(seat("acme/tiny").prepare(print))
    assert (error.kind, words in str(error), "model.safetensors" in hub.fetched) == (kind, True, False)


async def test_cancelling_a_stalled_download_ends_the_worker(hub, seat):
    hub.stall = threading.Event()
    preparing = asyncio.create_task(seat("acme/tiny").prepare(print))
    assert await asyncio.to_thread(hub.stall.wait, 60)
    preparing.cancel()
    with pytest.raises(asyncio.CancelledError):
        await preparing
    assert not workers()
    assert not list(Path(os.environ["HF_HOME"]).rglob("*.incomplete"))


async def test_bad_files_and_settings(seat, tiny, monkeypatch):
    assert "no model file" in str(await failure(seat("models/absent.gguf").check()))
    assert "not a readable GGUF" in str(await failure(seat(tiny.with_name("config.json")).check()))
    assert "only 512 tokens" in str(await failure(seat(tiny, context_tokens=4096).check()))
    tiny.write_bytes(tiny.read_bytes()[:-1000])
    assert "corrupted or incomplete" in str(await failure(seat(tiny).prepare(print)))
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    assert "'local' extra" in str(await failure(seat(tiny).check()))


async def test_agents_share_one_model_and_it_returns_after_a_crash(seat, tiny):
    first, second = seat(tiny), seat(tiny, context_tokens=256)
    replies = await asyncio.gather(first.reply(YES, print), second.reply(YES, print))
    assert [reply.usage.cached_tokens > 0 for reply in replies] == [False, True]
    await first.close()
    [worker] = workers()
    assert {link.laddr.ip for link in worker.net_connections() if link.status == "LISTEN"} == {"127.0.0.1"}
    worker.kill()
    worker.wait()
    assert (await second.reply(YES, print)).text.strip() == '"yes"'


async def test_two_models_never_compute_at_once(seat, tiny):
    twin = tiny.with_name("twin.gguf")
    twin.write_bytes(tiny.read_bytes())
    loaded_while_speaking = []
    replies = (
        seat(model).reply(YES, lambda _: loaded_while_speaking.append(len(workers())))
        for model in (tiny, twin)
    )
    await asyncio.gather(*replies)
    assert (loaded_while_speaking[0], loaded_while_speaking[-1]) == (1, 2)


async def test_limits_and_markers(seat, tiny):
    cut = await failure(seat(tiny, max_tokens=2).reply(YES, print))
    assert (cut.kind, cut.usage.output_tokens) == ("incomplete", 2)
    speaker = seat(tiny)
    assert (await failure(speaker.reply(Request("a", Prompt("x" * 600)), print))).kind == "too_long"
    assert not (await failure(speaker.reply(Request("a", YES.prompt, {"enum": []}), print))).retryable
    marked = await speaker.reply(Request("a", Prompt("<|end|>" * 10), YES.schema), print)
    assert marked.usage.input_tokens > 70  # read as letters, not as ten end-of-turn tokens


def test_the_model_does_not_outlive_a_killed_parent(tiny):
    code = (
        "import asyncio, sys; from rebut.core.types import Agent; from rebut.speakers.local.speaker import *\n"
        "speaker = LocalSpeaker(Agent(name='a', provider='local', model=sys.argv[1]))\n"
        "asyncio.run(speaker.prepare(print)); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code, tiny], **pipes) as parent:
        parent.stdout.readline()
        [worker] = psutil.Process(parent.pid).children()
        parent.kill()
    _, alive = psutil.wait_procs([worker], timeout=5)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)
