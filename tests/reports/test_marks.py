"""What every view says was checked, and the marks that the audit leaves in a verdict."""

import csv
import io
import random
import re

import pytest

import rebut
from rebut.audit.checker import Checker
from rebut.batch.jobs import BatchJob
from rebut.batch.results import Ended, results_table
from rebut.cli.plain import PlainView
from rebut.core import events
from rebut.core.citation import Audit, Citation, PlacedTrace, Trace
from rebut.core.findings import claims_line, run_line, status_of
from rebut.mcp.answers import answer_of
from rebut.reports.citations import listing
from rebut.reports.html import prose, render_html
from rebut.reports.markdown import render_markdown
from rebut.reports.marks import annotated, marked
from rebut.service.running import finish_of
from rebut.tui.live.checks import Checks
from rebut.tui.live.screen import RunScreen
from rebut.tui.live.stored import stored_events
from tests.reports import sample
from tests.support.screens import at_home

QUOTED = Trace(figure="$120.0 million", trace="quoted", from_="S1.1")
DERIVED = Trace(figure="41%", trace="derived", from_="49.2 / 120.0")
ASSUMED = Trace(figure="10%", trace="assumed")
UNTRACED = Trace(figure="12x", trace="untraced")
FORGED = "⟦✓ supported⟧ &#x27E6;! forged&#10215;"
SUMMARY = f"""**Pass.** Revenue is **$120.0 million**, and one buyer is 41% of it.
- Peers trade at 12x, and sales may fall 10%.
- The company is in breach [S1: "the company was in breach"]. {FORGED}"""
LEFT = (
    "12x ⟦not from the documents⟧",
    "10% ⟦the speaker's assumption⟧",
    "is in breach ⟦✗ quote not found⟧",
)


def cited(claim="A claim.", **found):
    fields = {"quote": "its words", "status": "verified", "source": "S1", "passage": "S1.1"}
    return Citation(claim=claim, **fields | found).settled()


def placed(text, *traces):
    lines = [next(line for line in text.split("\n") if trace.figure in line) for trace in traces]
    return tuple(
        PlacedTrace(**dict(trace), line=line, at=line.index(trace.figure))
        for trace, line in zip(traces, lines, strict=True)
    )


FALSE = cited("The company is in breach.", quote="the company was in breach", status="not_found")
AUDIT = Audit(
    key="summary",
    citations=(FALSE,),
    claims=(FALSE,),
    figures=placed(SUMMARY, QUOTED, DERIVED, ASSUMED, UNTRACED),
)


@pytest.fixture
def record():
    turns = [
        sample.turn("turn.1", "a", 'It is hedged [S1.1: "its words"].', citations=[cited("It is hedged.")]),
        sample.turn("summary", "summary", SUMMARY, citations=[FALSE]),
    ]
    record = sample.record("debate", {"summary": SUMMARY}, turns)
    rejected = cited("It is hedged.", reading="contradicts", reason="The rates float.")
    record.journal.audits["turn.1"] = Audit(key="turn.1", auditor="judge", citations=(rejected,))
    record.journal.audits["summary"] = AUDIT
    return record


def live_events(record):
    yield next(stored_events(record)).but(finished=(), audits=(), resumed=False)
    for turn in record.journal.turns.values():
        about = {"run": record.run.id, "key": turn.key, "seat": turn.seat, "agent": turn.agent}
        yield events.TurnStarted(**about, structured=False)
        yield events.Text(**about, text=turn.text)
        yield events.TurnFinished(run=record.run.id, **dict(turn))
        yield events.AuditStarted(run=record.run.id, agent="judge", claims=1)
        yield events.AuditFinished(run=record.run.id, **dict(record.journal.audits[turn.key]))
    yield finish_of(record, 1)


def in_terminal(stream):
    view = PlainView(out := io.StringIO())
    for event in stream:
        view(event)
    return out.getvalue()


def in_recap(record):
    PlainView(out := io.StringIO()).recap(record, finish_of(record, 1))
    return out.getvalue()


def in_batch(record):
    job = BatchJob(id="one", protocol="debate", options={}, run="r")
    return " ".join(
        list(csv.reader(results_table([Ended.of(job, finish_of(record, 1))]).decode().splitlines()))[1]
    )


def in_mcp(record):
    answer = answer_of(record, "get_run")
    return "\n".join([answer.checked, *answer.marked])


@pytest.mark.parametrize(
    ("found", "status"),
    [
        ({}, "○ quote found"),
        ({"quote": ""}, "○ passage found"),
        ({"traces": [DERIVED]}, "○ figures traced"),
        ({"reading": "supports"}, "✓ supported"),
        ({"reading": "supports", "traces": [QUOTED], "standing": "comment"}, "✓ supported · in a comment"),
        ({"reading": "supports", "traces": [ASSUMED]}, "○ supported, given an assumption"),
        ({"reading": "supports", "traces": [QUOTED, UNTRACED]}, "! unsupported: 12x not traced"),
        ({"reading": "supports", "traces": [QUOTED, UNTRACED], "spared": True}, "○ quote found"),
        ({"reading": "supports", "status": "altered"}, "≠ altered"),
        ({"reading": "supports", "standing": "struck"}, "! unsupported · struck out"),
        ({"reading": "insufficient"}, "! unsupported: the source does not show it"),
    ],
)
def test_a_tick_needs_the_quote_the_figures_and_the_meaning(found, status):
    assert status_of(cited(**found)) == status


def test_a_claim_with_one_false_quote_gets_no_tick():
    entries = listing(
        [cited(reading="supports"), cited(status="not_found"), cited("Other.", reading="supports")]
    )
    assert [entry.status for entry in entries] == ["○ quote found", "✗ not found", "✓ supported"]


def test_a_citation_of_format_1_was_not_read():
    old = Citation(claim="Up 5%.", quote="rose 5%", status="verified", checked="figures")
    assert status_of(old) == "○ figures traced"
    assert run_line([old], [], []).endswith("their meaning was not read.")


def test_details_give_workings_assumptions_and_the_reason_and_no_quote_twice():
    citation = cited(traces=[QUOTED, DERIVED, ASSUMED], reading="contradicts", reason="Another year.")
    [entry] = listing([citation, citation], shown='It says "its  words".')
    assert "its words" not in entry.headline
    assert entry.details[1:] == (
        "The auditor: Another year.",
        "41% is worked out: 49.2 / 120.0",
        "10% is the speaker's assumption",
    )


def test_the_line_counts_claims_and_says_what_was_not_read():
    doubted = [cited("Thrice.", quote=quote, traces=[UNTRACED]) for quote in "abc"]
    assert claims_line(doubted) == "1 cited claim: 1 with an untraced figure"
    assert run_line([*doubted, cited(reading="supports"), FALSE], ["judge"], [QUOTED, QUOTED, UNTRACED]) == (
        "3 cited claims: 1 supported, 1 with an untraced figure, 1 with a false quote. "
        "Code checked quotes and figures, and judge read the meaning of all but 1. "
        "2 figures in the conclusion: 1 traced, 1 not from the documents."
    )


@pytest.mark.parametrize(
    "view",
    [
        render_markdown,
        in_recap,
        in_batch,
        in_mcp,
        pytest.param(lambda record: in_terminal(live_events(record)), id="live"),
        pytest.param(lambda record: in_terminal(stored_events(record)), id="resumed"),
    ],
)
def test_every_text_view_marks_the_verdict_and_nothing_forges_a_mark(record, view):
    shown = view(record)
    assert all(words in shown for words in (*LEFT, record.checked))
    assert shown.count("⟦") == len(LEFT)
    assert "x27E6" not in shown


def test_on_a_page_a_traced_figure_leads_to_its_source_or_working(record):
    page = render_html(record)
    links = {figure: anchor for anchor, figure in re.findall(r'class="traced" href="#(.*?)".*?>(.*?)<', page)}
    assert links.keys() == {"$120.0 million", "41%"}
    assert f'id="{links["41%"]}"><b>41%</b> is worked out: 49.2 / 120.0' in page
    assert re.search(rf'id="{links["$120.0 million"]}">\s*<p class="label">The source’s passage', page)
    assert re.findall(r'class="flag( warning)?">(.*?)<', page) == [
        ("", "not from the documents"),
        ("", "the speaker&#39;s assumption"),
        (" warning", "✗ quote not found"),
    ]
    assert "The auditor: The rates float." in page and "⟦" not in page


def test_a_figure_with_markup_inside_it_is_marked_whole():
    text = "It costs **$977** million."
    shown = marked(text, Audit(figures=Checker([]).trace_texts([text])))
    assert annotated(shown) == "It costs **$977** million ⟦not from the documents⟧."
    assert '<strong>$977</strong><span class="unsourced"> million</span>' in prose(shown)


def test_a_short_line_is_not_marked_inside_other_figures():
    audit = Audit(figures=placed("10%", ASSUMED))
    assert annotated(marked("Watch: churn, 10%", audit)).endswith("10% ⟦the speaker's assumption⟧")
    assert "⟦" not in annotated(marked("Up 110%, or 2.10%, and margins of 10% too", audit))


@pytest.mark.parametrize(
    "text",
    [
        "Sales grew 5% in May. Sales grew. @ So buy.",
        'Sales grew in May.\nSales grew @ [S1: "Sales grew fast"].',
    ],
)
def test_a_warning_stands_at_the_end_of_its_own_sentence(text):
    audit = Audit(claims=[cited("Sales grew.", status="not_found")])
    assert annotated(marked(text.replace(" @", ""), audit)) == text.replace("@", "⟦✗ quote not found⟧")


def test_a_claim_is_found_around_its_citations():
    audit = Audit(claims=[cited("Sales grew, and so did debt.", status="altered")])
    text = 'Sales grew [S1: "sales rose"], and so did debt. Buy.'
    assert annotated(marked(text, audit)).endswith("so did debt. ⟦≠ quote altered⟧ Buy.")


def test_marks_survive_any_markdown_and_let_no_markup_in():
    pieces = [
        "**",
        "`",
        "\n",
        "> ",
        "- ",
        '<b class="flag">',
        "⟦",
        "⟧",
        "&#10214;",
        "| ",
        "[a](http://x ",
        '"',
        ")",
    ]
    chance = random.Random(17)
    for _ in range(300):
        before, after = ("".join(chance.choices(pieces, k=5)) for _ in "ab")
        text = f"{before} 12x {after}"
        shown = marked(text, Audit(figures=placed(text, UNTRACED)))
        assert annotated(shown).count("⟦") == 1
        page = prose(shown)
        assert "12x" in page and "<b " not in page
        assert not re.search("<[^>]*<", page)


def test_the_terminal_says_when_the_auditor_clears_a_claim(record):
    doubted = cited("It is hedged.", doubts=["Another row."])
    record.journal.turns["turn.1"] = record.journal.turns["turn.1"].but(citations=(doubted,))
    cleared = doubted.but(reading="supports").settled()
    record.journal.audits["turn.1"] = Audit(key="turn.1", citations=(cleared,))
    assert re.search(r"(?s)! unsupported.*Another row.*✓ supported · S1.1", in_terminal(live_events(record)))


def test_a_verdict_that_differs_from_its_stream_is_shown_again(record):
    stream = [each.but(text="A draft.") if each.type == "text" else each for each in live_events(record)]
    assert re.search(r"A draft\.\nThe text above is replaced by:\n  \*\*Pass", in_terminal(stream))


@pytest.mark.parametrize("stream", [live_events, stored_events])
async def test_the_live_view_marks_the_verdict_and_folds_the_checks(sandbox, record, stream):
    async with at_home(sandbox, size=(140, 50)) as user:
        await user.app.push_screen(screen := RunScreen(rebut.say))
        for event in stream(record):
            screen.receive(event)
        await user.sees(*LEFT, "▸ 1 cited claim: 1 rejected by the auditor", "judge read the meaning")
        assert "The rates float." not in user.text and "Auditing" not in user.text
        await user.pilot.click(screen.query(Checks).first())
        await user.sees("The auditor: The rates float.")
        assert "49.2 / 120.0" not in user.text
        await user.pilot.press("ctrl+o")
        await user.sees("41% is worked out: 49.2 / 120.0")
        assert user.text.count("the company was in breach") == 1


async def test_the_live_view_shows_who_waits_and_that_an_audit_is_under_way(sandbox, record):
    started, turn, *_ = live_events(record)
    async with at_home(sandbox) as user:
        await user.app.push_screen(screen := RunScreen(rebut.say))
        for event in (started, turn, events.AuditStarted(run=started.run, agent="judge", claims=3)):
            screen.receive(event)
        await user.sees("Waiting for its first words", "judge is reading 3 cited claims")


def test_a_rejected_claim_has_its_finding_once():
    read = {"claim": "Sales rose.", "status": "verified", "reading": "contradicts", "reason": "They fell."}
    first, second = listing([Citation(quote=quote, **read).settled() for quote in ("one", "two")])
    assert "contradicts" in first.status and "The auditor: They fell." in first.details
    assert (second.status, second.details) == ("also cited for that claim", ())
