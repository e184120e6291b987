"""The shared real-program suite on opencode, gemini and vibe, and what is particular to them."""

import pytest

from rebut.core.errors import SpeakerError
from rebut.core.types import Price
from rebut.speakers.clis.prices import find_prices
from tests.speakers import test_cli_real as shared
from tests.speakers.test_cli_real import (  # noqa: F401 (collected here with this module's `name`)
    speaker,
    test_a_cut_stream_is_no_reply,
    test_a_prompt_of_300_kb_arrives_whole,
    test_a_refusal,
    test_a_reply_cannot_read_or_write_a_file,
    test_nothing_of_the_users_is_loaded,
)
from tests.support.clis import REAL, install, say, speaker_for
from tests.support.clis_more import MORE
from tests.support.vendors import KEY, Raw, Vendor
from tests.support.vendors_wire import Say

pytestmark = pytest.mark.real


@pytest.fixture
def vendor():
    with Vendor() as vendor:
        yield vendor


@pytest.fixture(params=MORE)
def name(request, vendor, monkeypatch, isolated):
    monkeypatch.setitem(REAL, request.param, MORE[request.param])
    install(request.param, MORE[request.param], vendor, monkeypatch)
    return request.param


@pytest.mark.parametrize("name", ["opencode", "gemini"], indirect=True)
async def test_a_turn(name, vendor):
    await shared.test_a_turn(speaker_for(name, MORE[name].model), vendor)


@pytest.mark.parametrize("name", ["vibe"], indirect=True)
async def test_vibe_denies_the_tools_that_it_still_offers(name, vendor, tmp_path):
    secret, target = tmp_path / "secret.txt", tmp_path / "written.txt"
    secret.write_text("CANARY")
    calls = (
        f'tools.file_system.read_file({{path: "{secret}"}})',
        f'tools.file_system.write_file({{path: "{target}", content: "x"}})',
    )
    scripts = [("run_typescript", {"code": f"async function main() {{ return await {c}; }}"}) for c in calls]
    vendor.script(Say("", tools=(*scripts, *MORE[name].tools(secret, target))), "No tools, then.")
    reply, pieces = await say(speaker_for(name, "large"))
    assert reply.text == "".join(pieces) == "No tools, then."
    assert "CANARY" not in shared.sent(vendor)
    assert not target.exists()
    results = [message for message in vendor.calls[-1].body["messages"] if message["role"] == "tool"]
    assert ["tool_denied" in result["content"] for result in results] == 5 * [True]


async def test_the_model_is_passed_and_priced(name, vendor):
    model = MORE[name].model
    reply, _ = await say(speaker_for(name, model))
    assert vendor.calls[-1].model == model.rpartition("/")[2]
    assert KEY in str(vendor.calls[-1].headers)  # for vibe, the stored key and not the environment's
    price = (await find_prices("google", model)).price if name == "gemini" else Price(input=1, output=2)
    assert reply.usage.cost_usd == pytest.approx(price.of(1000, 50))


@pytest.mark.parametrize("name", ["opencode"], indirect=True)
async def test_opencode_does_not_wait_out_a_usage_limit(name, vendor):
    vendor.script(Raw(429, {"error": {"message": "The usage limit has been reached"}}, {"retry-after": 60}))
    with pytest.raises(SpeakerError, match="usage limit"):
        await say(speaker_for(name))
    assert len(vendor.calls) == 1


@pytest.mark.parametrize("name", ["opencode"], indirect=True)
async def test_opencode_names_a_model_that_it_lacks(name):
    with pytest.raises(SpeakerError, match="does not know the model 'lab/nonesuch'"):
        await say(speaker_for(name, "lab/nonesuch"))


@pytest.mark.parametrize("name", ["vibe"], indirect=True)
async def test_vibe_never_swaps_a_model_for_its_default(name, vendor):
    reply, _ = await say(speaker_for(name, "magistral-small"))
    assert vendor.calls[-1].model == "magistral-small"
    assert reply.usage.cost_usd is None


def test_four_programs_answer_one_question(desk, vendor, monkeypatch):
    names = ["codex", "claude", "opencode", "gemini"]
    for name in names:
        install(name, (REAL | MORE)[name], vendor, monkeypatch)
    desk.config = {}
    desk.save()
    vendor.script(lambda request: f"Said through {request.format}.")
    desk.run("ask", "Is the plan sound?", "--agents", *names)
    record = desk.record()
    assert record["status"] == "complete"
    assert [(turn["agent"], turn["text"]) for turn in record["turns"][:4]] == [
        (name, f"Said through {wire}.")
        for name, wire in zip(names, ["responses", "messages", "chat", "gemini"], strict=True)
    ]
    assert record["usage"]["output_tokens"] == 5 * 50
