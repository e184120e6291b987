"""Every protocol on every kind of speaker."""

import os
import shlex
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import rebut
from rebut.protocols import REGISTRY
from rebut.speakers.api.providers import PROVIDERS
from rebut.speakers.clis import CLIS
from rebut.speakers.local.chat import request_body
from rebut.turns.small_models.guided_turn import LONGEST_WORDS
from tests.support.clis import REAL, install
from tests.support.ollama import Answer, OllamaServer, done, say
from tests.support.replying import FAULTY, PROSE, reply_to
from tests.support.repository import git, write
from tests.support.stress import MEMO, THESIS
from tests.support.vendors import Vendor

REPLYING = ["env", f"PYTHONPATH={Path(__file__).parents[1]}", sys.executable, "-S"]
REPLYING += ["-m", "tests.support.replying"]
HF_HOME = os.environ.get("HF_HOME") or str(Path.home() / ".cache" / "huggingface")
STOOD_IN_FOR = ("claude", "antigravity")
# For each protocol, the options that seat the agent `it` everywhere, and the turns that it then takes.
PROTOCOLS = {
    "debate": ({"agent_a": "it", "agent_b": "it", "turns": 2}, 3),
    "ask": ({"agents": ["it", "it"]}, 3),
    "stress": ({"bull": "it", "bear": "it", "market": "it"}, 5),
    "panel": ({"model": "it"}, 3),
    "chat": ({"agent": "it"}, 1),
    "vote": ({"agents": ["it", "it"]}, 4),
}
AUDITS = 7  # one a run, as no claim is read twice; only the stress test's verdict makes a new one
SECOND_RULINGS = 1
REVIEWS = 3  # calls
CALLS = AUDITS + SECOND_RULINGS + REVIEWS + sum(turns for _, turns in PROTOCOLS.values())


@pytest.fixture(autouse=True)
def project(sandbox, monkeypatch):
    monkeypatch.chdir(sandbox.folder)
    sandbox.config = {"agents": {}}
    sandbox.write("memo.txt", MEMO)
    sandbox.write("agents/main/AGENT.md", "---\npattern: debate\nagents: [pro, con]\njudge: chair\n---\n")
    for name, pattern in {"pro": "react", "con": "oneshot", "chair": "oneshot"}.items():
        sandbox.write(f"agents/{name}/AGENT.md", f"---\npattern: {pattern}\n---\nSpeak as {name}.")


@pytest.fixture
def vendor():
    with Vendor(lambda request: reply_to(request.text)) as vendor:
        yield vendor


async def run(protocol, **more):
    options, turns = PROTOCOLS[protocol]
    ran = await getattr(rebut, protocol)(THESIS, **{"files": ["memo.txt"]} | options | more)
    assert (protocol, ran.status, ran.error) == (protocol, "complete", None)
    assert [turn.agent for turn in ran.turns] == ["it"] * turns
    assert ran.reports[0].name.endswith(f".{protocol}.md") and THESIS in ran.reports[0].read_text()
    return ran


async def run_all(**more):
    runs = {protocol: await run(protocol, **more) for protocol in PROTOCOLS}
    for ran in runs.values():
        assert {(each.status, each.reading) for each in ran.turns[0].citations} == {("verified", "supports")}
    prose = {"debate": "summary", "ask": "summary", "panel": "verdict", "chat": "reply"}
    assert [runs[protocol].result[key] for protocol, key in prose.items()] == [PROSE] * 4
    assert [each.reading for name in prose for each in runs[name].turns[-1].citations] == ["supports"] * 4
    assert runs["vote"].result["answer"] == "12"
    assert [check["passed"] for check in runs["stress"].result["checks"]] == [True] * 7
    return [*runs.values(), await review(**more)]


async def review(**more):
    git(Path(), "init", "--quiet")
    write(Path(), FAULTY)
    git(Path(), "add", *FAULTY)
    ran = await rebut.review(agents=["it"], staged=True, lookups=0, **more)
    assert [(each["line"], each["ruling"]) for each in ran.result["findings"]] == [(2, "confirmed")]
    return ran


def test_no_protocol_is_left_out():
    assert {*PROTOCOLS, "review", "eval", "recheck"} == set(REGISTRY)  # eval is made of a vote's rounds


def test_no_agent_cli_is_left_out():
    assert {*STOOD_IN_FOR, *REAL} == set(CLIS)


async def test_a_command(sandbox):
    sandbox.configure("it", command=REPLYING, retries=0)
    await run_all()


async def test_a_function(sandbox):
    async def speak(prompt):
        return reply_to(prompt)

    sandbox.configure("it", retries=0)
    await run_all(speakers={"it": speak})


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_an_api(sandbox, vendor, monkeypatch, provider):
    for name, value in vendor.environment(provider).items():
        monkeypatch.setenv(name, value)
    sandbox.configure("it", model=f"{provider}:{PROVIDERS[provider].default_model or 'small'}", retries=0)
    runs = await run_all()
    assert sum(ran.usage.output_tokens for ran in runs) == 50 * len(vendor.calls) == 50 * CALLS


async def test_ollama(sandbox):
    def answer(body):
        prompt = "".join(message["content"] for message in body["messages"])
        return Answer([say(reply_to(prompt)), done(prompt_eval_count=len(prompt) // 3)])

    with OllamaServer() as server:
        server.answers = [answer] * CALLS
        sandbox.configure("it", model="ollama:talker", base_url=server.url, retries=0)
        await run_all()
    assert sum(bool(chat.get("format")) for chat in server.chats) == 5 + SECOND_RULINGS + REVIEWS + AUDITS


@pytest.mark.parametrize("name", STOOD_IN_FOR)
async def test_an_agent_cli(sandbox, name):
    program = Path(os.environ["PATH"], CLIS[name].program)
    program.write_text(f'#!/bin/sh\nexec {shlex.join(REPLYING)} {name} "$@"\n')
    program.chmod(0o755)
    sandbox.configure("it", model=name, retries=0)
    await run_all()


@pytest.mark.real
@pytest.mark.timeout(600)
@pytest.mark.parametrize("name", REAL)
async def test_a_real_agent_cli(sandbox, vendor, monkeypatch, name):
    """Each start takes seconds, so most take only the protocol that asks for JSON."""
    install(name, REAL[name], vendor, monkeypatch)
    sandbox.configure("it", model=":".join(filter(None, (name, REAL[name].model))), retries=0)
    if name in ("claude", "codex"):
        await run_all()
    else:
        assert [check["passed"] for check in (await run("stress")).result["checks"]] == [True] * 7


def shortest(schema):
    """Allows only some of what `schema` does: its shortest lists, and one character for each text."""
    if not isinstance(schema, dict):
        return schema
    schema = {key: shortest(value) for key, value in schema.items()}
    if schema.get("type") == "array":
        schema["maxItems"] = schema.get("minItems", 0)
    if schema.get("type") == "string" and "enum" not in schema:
        # A digit also does for an expression, and so saves a repair. In a finding it would be a false figure.
        schema["pattern"] = "^[A-Z]$" if schema.get("maxLength") == LONGEST_WORDS else "^[1-9]$"
    return schema


def reined_in(request, *settings):
    """So small a model may ramble to its limit, whatever the temperature. A grammar makes it end in time."""
    if request.schema:
        return request_body(replace(request, schema=shortest(request.schema)), *settings)
    return request_body(request, *settings) | {"grammar": 'root ::= [A-Z] [a-z ]{9,40} ".\\nANSWER: " [0-9]'}


@pytest.mark.real
@pytest.mark.timeout(600)
@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_the_embedded_model(sandbox, monkeypatch, protocol):
    monkeypatch.setenv("HF_HOME", HF_HOME)
    monkeypatch.setattr("rebut.speakers.local.speaker.request_body", reined_in)
    sandbox.configure("it", model="local:HuggingFaceTB/SmolLM2-135M-Instruct", temperature=0, retries=0)
    evidence = {"files": [], "fact": ["Net sales rose 12%."]} if protocol == "stress" else {}
    turns = (await run(protocol, **evidence)).turns
    assert all(turn.usage.output_tokens for turn in turns)
    for turn in turns if protocol in ("debate", "ask") else ():
        assert {citation.status for citation in turn.citations} == {"verified"}
        assert all(f'"{citation.quote}"]' in turn.text for citation in turn.citations)
