"""One picture of each screen at 80×24. After a deliberate change: pytest tests/tui --snapshot-update"""

import os
from pathlib import Path

import pytest
import pytest_textual_snapshot

import rebut
from rebut.core import events
from rebut.core.citation import Citation
from rebut.core.record import Run
from rebut.core.types import Plan, Turn, Usage
from rebut.protocols.stress.verdict import Item, Point
from rebut.reports.preview import describe
from rebut.tui.app import HomeApp
from rebut.tui.consent import ConsentScreen
from rebut.tui.history import HistoryScreen
from rebut.tui.home_shell import Launch
from rebut.tui.live.screen import RunScreen
from tests.support.screens import User

# The plugin sets this under a name that syrupy no longer reads.
pytest_textual_snapshot.SVGImageExtension.file_extension = "svg"
_SCRATCH = os.environ["TEXTUAL_SNAPSHOT_TEMPDIR"]  # the plugin's own, which each test's scrub would drop

SUBJECT = "Should we move billing to a message queue?"
USAGE = Usage(input_tokens=4210, output_tokens=380, cost_usd=0.0183)


def preview(protocol, **seats):
    return events.Preview(
        protocol=protocol,
        subject=SUBJECT,
        seats=[
            events.SeatPreview(
                seat=seat, agent=agent, model=None, role="", recipient="its vendor", fallbacks=()
            )
            for seat, agent in seats.items()
        ],
        documents=["plan.md"],
        estimated_cost_usd=2.4,
        unpriced=(),
        downloads={},
        notices=(),
    )


def started(protocol, **seats):
    return events.RunStarted(run="r", **dict(preview(protocol, **seats)), resumed=False, finished=())


def speaking(key, seat, agent, text, structured=False):
    about = {"run": "r", "key": key, "seat": seat, "agent": agent}
    return [events.TurnStarted(**about, structured=structured), events.Text(**about, text=text)]


def spoken(key, seat, agent, text, **more):
    turn = Turn(key=key, seat=seat, agent=agent, model=None, text=text, seconds=6.2, usage=USAGE, **more)
    return [*speaking(key, seat, agent, text), events.TurnFinished(run="r", **dict(turn))]


def debate():
    cited = {"claim": "", "source": "S1", "name": "plan.md", "passage": "S1.2", "locator": "lines 8-12"}
    citations = [
        Citation(quote="retries are idempotent", status="verified", **cited),
        Citation(
            quote="peak load is 900 a second", status="altered", found="peak load is 90 a second", **cited
        ),
    ]
    return [
        started("debate", a="codex", b="claude"),
        *spoken(
            "turn.1",
            "a",
            "codex",
            "**Yes.** Retries are safe, and the load calls for it.",
            citations=citations,
        ),
        *spoken(
            "summary",
            "summary",
            "claude",
            "## Not yet\n\n- The load was overstated tenfold.\n- Try an `outbox` table first.",
        ),
        events.RunFinished(
            run="r",
            status="complete",
            reports=[".rebut/billing.debate.md"],
            error=None,
            resumable=False,
            stopped_early=False,
            usage=Usage.total([USAGE, USAGE]),
            seconds=12.4,
            result={},
        ),
    ]


def ask():
    seats = {seat: f"agent-{seat}" for seat in "abcdefgh"}
    text = "A queue absorbs the peak at month end, but **each consumer** must then cope with a message that comes twice."
    turns = (speaking(f"answer.{n}", *seat, text[: 34 + 12 * n]) for n, seat in enumerate(seats.items(), 1))
    return [started("ask", **seats), *(event for turn in turns for event in turn)]


def stress():
    argued = {"side": "bull", "kind": "argument", "challenge": Point(claim="No."), "challenged": True}
    ledger = [
        Item(id="A1", claim="Retries are already safe", support="verified", stance="defend", **argued),
        Item(
            id="A2",
            claim="Peak load outgrows the database next year",
            support="barred",
            stance="concede",
            **argued,
        ),
        Item(id="R1", claim="Nobody has run a broker", side="bear", kind="risk"),
    ]
    return [
        started("stress", bull="claude", bear="codex", market="gemini"),
        events.Notice(
            run="r", kind="ledger", message="", data={"ledger": [item.model_dump() for item in ledger]}
        ),
        *speaking(
            "final.bear",
            "bear",
            "codex",
            '{"objections": ["The load was overstated"], "condition": "Only if a',
            True,
        ),
    ]


def vote():
    result = {
        "answer": "B",
        "confidence": 0.75,
        "confidence_kind": "vote_share",
        "scores": {"B": 52.5, "A": 7.5},
        "first_round_counts": {"A": 1, "B": 1},
        "ballots": [
            {"seat": "a", "agent": "codex", "answers": ["A", "B"]},
            {"seat": "b", "agent": "claude", "answers": ["B", "B"]},
        ],
        "changed": [{"seat": "a", "agent": "codex", "round": 2, "from": "A", "to": "B"}],
    }
    first = spoken("round.2/a", "a", "codex", "My peer is right about the load.\n\nANSWER: B")
    second = spoken("round.2/b", "b", "claude", "An outbox table is enough.\n\nANSWER: B")
    turns = (event for pair in zip(first, second, strict=True) for event in pair)
    ending = debate()[-1].but(result=result, reports=(".rebut/billing.vote.md",))
    return [started("vote", a="codex", b="claude"), *turns, ending]


def download():
    progress = events.Notice(
        run="r", kind="progress", message="Downloading the model", data={"done": 2, "total": 5}
    )
    return [started("debate", a="local", b="local"), progress]


@pytest.fixture
def looks_right(sandbox, snap_compare, monkeypatch):
    monkeypatch.setattr("rebut.tui.live.status.monotonic", lambda: 0)
    monkeypatch.setenv("TEXTUAL_SNAPSHOT_TEMPDIR", _SCRATCH)
    sandbox.defaults(agent_a="codex", agent_b="claude", role_a="architect", role_b="critic")
    folder = Path.home() / "billing"
    folder.mkdir()
    (folder / "plan.md").touch()

    def compare(act):
        async def run_before(pilot):
            await pilot.app.loaded.wait()
            await act(User(pilot))
            await pilot.pause(0.2)

        return snap_compare(HomeApp(Launch(folder)), run_before=run_before)

    return compare


@pytest.mark.parametrize(
    ("command", "shown"),
    [("/files plan.md", "plan.md"), ("/roles", "reviewer"), ("/help", "and keys"), ("/config", "agent_a")],
    ids=["home", "completion", "help", "config"],
)
def test_screen(looks_right, command, shown):
    async def act(user):
        await user.enter(command)
        await user.sees(shown)

    assert looks_right(act)


def test_options(looks_right):
    async def act(user):
        for typed in (
            "/stress",
            "/ticker ACME",
            "/as-of 2025-12-31",
            "/max-cost 2",
            "/fact Net debt is $40 million.",
        ):
            await user.enter(typed)
        await user.sees("Net debt")

    assert looks_right(act)


@pytest.mark.parametrize(
    ("stream", "shown"),
    [(debate, "Report:"), (ask, "twice."), (stress, "Only if"), (vote, "Report:"), (download, "40%")],
    ids=["debate", "ask", "stress", "vote", "download"],
)
def test_run(looks_right, stream, shown):
    async def act(user):
        await user.app.push_screen(screen := RunScreen(rebut.say))
        for event in stream():
            screen.receive(event)
        await user.sees(shown, "●")

    assert looks_right(act)


def test_consent(looks_right):
    assert looks_right(
        lambda user: user.app.push_screen(ConsentScreen(describe(preview("debate", a="codex", b="claude"))))
    )


def test_history(looks_right):
    runs = [
        Run(
            id=protocol,
            created=f"2026-03-0{9 - day}T10:15:00",
            status=status,
            plan=Plan(protocol=protocol, subject=SUBJECT, seats={}, date="", folder="", output_dir=""),
        )
        for day, (protocol, status) in enumerate(
            {"debate": "complete", "ask": "interrupted", "stress": "failed"}.items()
        )
    ]
    assert looks_right(lambda user: user.app.push_screen(HistoryScreen(runs, "", print)))
