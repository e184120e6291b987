"""The memo that a report opens with. test_browser.py counts its printed pages."""

import json
import random
import re

import pytest

from rebut.audit.prose import cited_claims
from rebut.core.citation import Audit, Citation, PlacedTrace
from rebut.core.journal import NOTICE, Memo, notice_memo
from rebut.core.notes import Note
from rebut.core.printed import one_line
from rebut.protocols.debate.conclusion import conclusion_first
from rebut.reports.fitting import shortened
from rebut.reports.markdown import render_markdown
from rebut.reports.marks import annotated, marked
from tests.reports import sample
from tests.support.stress import SALES, seat_stress

MORE = "Hollowmere has not renewed, and the lender will not say whether it would waive a breach. "


def memo_of(record):
    return render_markdown(record, memo_only=True).replace("\\", "")


def test_a_stress_memo_has_only_the_key_figures_that_hold(sandbox):
    def figure(label, value, *evidence):
        return {"label": label, "period": "FY2026", "value": value, "evidence": list(evidence)}

    figures = [
        figure("Net sales", "$4.2 million", SALES),
        figure("Backlog", "$7.7 million", SALES),
        figure("Debt", "$3 million"),
    ]
    changes = {"key_figures": figures, "A2.title": "The depots are efficient", "synthesis": "It turns on A2."}
    *command, name = seat_stress(sandbox, **changes)
    sandbox.run(*command, str(sandbox.folder / name))
    memo = sandbox.run("show", "--format", "memo").stdout
    assert sandbox.run("show").stdout.startswith(memo) and "Ledger" not in memo
    assert re.search(r"\| Net sales \| FY2026 \| \$4.2 million \| memo.txt, line[^|]*\| ✓ supported \|", memo)
    assert "Backlog" not in memo and "Debt" not in memo and "did not confirm them: 2 of 3" in memo
    assert "It turns on A2 “The depots are efficient”." in memo
    assert "survive: 5 of 5" in memo and "Risks that stand: 4 of 4" in memo and "agrees on 9 of 9" in memo
    assert str(sandbox.folder) not in memo


def test_a_debates_memo_keeps_each_quote_in_its_sentence_and_notes_its_place(sandbox):
    sandbox.write("memo.txt", "Net sales rose 12% to $4.2 million in the year.\n")
    sandbox.agent("one", 'Sales are $4.2 million [S1.1: "rose 12% to $4.2 million"], and costs $9 million.')
    sandbox.agent("two", 'Sales rose 12% [S1.1: "Net sales rose 12%"].')
    sandbox.run("Shall we buy?", "--agent-a", "two", "--agent-b", "one", "-t", "2", "--files", "memo.txt")
    memo = sandbox.run("show", "--format", "memo").stdout.replace("\\", "")
    assert re.search(r"million “rose 12% to \$4.2 million” \[1\].*\$9 million ⟦not from the documents⟧", memo)
    assert "[1] memo.txt, line" in memo
    assert "| Sales rose 12% “Net sales rose 12%”. | memo.txt" in memo and "S1.1" not in memo
    assert "“rose 12% to $4.2 million”" in sandbox.run("show").stdout.partition("Summary: citations")[2]


def test_what_is_cut_is_whole_in_the_appendix():
    record = sample.wordy_stress_record(MORE * 20)
    memo, condition = memo_of(record), record.result["condition"].strip()
    assert len(memo) < 10_000 and condition not in memo and condition in render_markdown(record)
    assert "Hollowmere renews for three years and the lender resets the covenant." in memo
    assert not re.search(r"\b[AR]\d\b(?! “)", memo)


def test_a_long_summary_keeps_each_of_its_parts():
    memo = memo_of(sample.debate_record("## Consensus\n" + f"- {MORE}\n" * 300 + "## Actions\nDo not buy."))
    assert "Do not buy." in memo and len(memo) < 10_000


@pytest.mark.parametrize(
    ("form", "written", "read"),
    [
        ("## {}", "Consensus Disagreements Actions Conclusion", "Conclusion Consensus Disagreements Actions"),
        ("**{}**", "Konsens Streit Schritte Fazit", "Fazit Konsens Streit Schritte"),
        ("### {}", "Consensus Actions Conclusion Notes", "Conclusion Consensus Actions Notes"),
        ("## {}", "Konsens Streit Schritte", "Konsens Streit Schritte"),
    ],
)
def test_a_debates_memo_opens_with_its_conclusion(form, written, read):
    parts = (f"{form.format(name)}\nOn {name}." for name in written.split())
    memo = memo_of(sample.debate_record("\n".join(["# Title", *parts])))
    assert re.findall(r"> \W+(\w+)\W*\n> On \1", memo) == read.split()
    assert "> # Title" in memo.partition(read.split()[0])[0]


@pytest.mark.parametrize(
    ("rest", "conclusion"),
    [
        ("**Consensus**\nLate.\n\n**Actions**\nWait.", "**Conclusion**\n\n**Do not buy.**\n\nIt is dear."),
        ("**Consensus**\n\n**Conclusions from Q3**\nLate.", "**Conclusion**\nDo not buy."),
        ("# Consensus\nLate.", "# Conclusion\n```sh\n# test first\nmake\n```\nThen go."),
    ],
)
def test_a_conclusion_moves_whole(rest, conclusion):
    assert conclusion_first(f"{rest}\n\n{conclusion}") == f"{conclusion}\n\n{rest}"


@pytest.mark.parametrize(
    "summary",
    [
        "**Summary**\n\n**Consensus**\nA.\n\n**Disagreements**\nB.\n\n**Actions**\nC.\n\n**Conclusion:** No.",
        "Run this:\n```sh\n# one\n# two\n# three\n# four\n```",
    ],
)
def test_nothing_else_is_taken_for_the_conclusion(summary):
    assert conclusion_first(summary) == summary


def test_a_memo_says_once_that_a_part_was_not_read(sandbox):
    cell = {"cell_type": "code", "source": "plot(sales)", "outputs": [{"data": {"image/png": "AAAA"}}]}
    sandbox.write("sales.ipynb", json.dumps({"nbformat": 4, "cells": [cell]}))
    sandbox.agent("one", "Buy.")
    sandbox.run("one-one", "Shall we buy?", "-t", "2", "--files", "sales.ipynb")
    unread = sandbox.run("show", "--format", "memo").stdout.partition("Files not read")[2]
    assert "- sales.ipynb: pictures or widgets in cell 1; the rest was read" in unread


@pytest.mark.parametrize("key", ["turn.1", "summary"])
def test_a_memo_marks_a_false_quote_of_a_turn_that_no_auditor_read(key):
    text = 'Sales doubled [S1.1: "Revenue grew 95.0% to $120.0 million"].'
    [(claim, quotes)] = cited_claims(text)
    turn = sample.turn(key, "a", text, citations=sample.checker().check(claim, quotes))
    assert "⟦≠ quote altered⟧" in memo_of(sample.record("debate", None, [turn]))


def test_a_memo_notes_the_place_of_a_bare_passage_and_of_a_quote_before_its_bracket():
    text = f'It is a plan [S1.1]. It says "{sample.GROWTH}" [S1.1].'
    cited = [each for claim, quotes in cited_claims(text) for each in sample.checker().check(claim, quotes)]
    memo = memo_of(sample.record("debate", None, [sample.turn("summary", "summary", text, citations=cited)]))
    assert re.search(rf'a plan \[1\]\. It says "{re.escape(sample.GROWTH)}" \[\d\]\.', memo)
    assert f'| It says "{sample.GROWTH}". |' in memo


def test_a_memo_repeats_the_notices_of_limits_whatever_their_words():
    record = sample.debate_record("Buy.")
    notes = [Note("Half was unseen.", "limit", "Pages 1 to 9."), Note("Left out of a joke.")]
    old = Memo(key=f"{NOTICE}old", value="To fit the context of 'a', shortened or left out: turn 1.")
    record.journal.add([*map(notice_memo, notes), old])
    memo = memo_of(record)
    assert "Half was unseen." in memo and old.value in memo and "Pages" not in memo and "joke" not in memo
    assert record.notices == ["Half was unseen. Pages 1 to 9.", "Left out of a joke.", old.value]


def test_a_memo_rounds_what_a_computer_got_wrong():
    memo = memo_of(
        sample.stress_record(sample.result() | {"condition": "Above 638.3199999999999 or 10000000.5."})
    )
    assert "Above 638.32 or 10000000.5." in memo


@pytest.mark.parametrize("protocol", ["debate", "chat", "panel"])
def test_a_run_with_no_verdict_gives_its_last_turn(protocol):
    turns = [sample.turn("turn.1", "a", "First."), sample.turn("turn.2", "b", "Second.")]
    memo = memo_of(sample.record(protocol, None, turns, status="failed", error="It timed out."))
    assert "Second." in memo and "It timed out." in memo and "First." not in memo


def test_a_cut_splits_no_word_or_figure_and_loses_no_warning():
    chance = random.Random(20)
    for _ in range(200):
        words = chance.choices(["margins", "fell", "by", "$14.2 million", "renewed.", "Debt"], k=40)
        text, limit = " ".join(words), chance.randrange(40, 150)
        figures = [
            PlacedTrace(figure=each[0], trace="untraced", line=text, at=each.start())
            for each in re.finditer(r"\$14.2 million", text)
        ]
        audit = Audit(figures=figures, claims=[Citation(claim=text, quote="x", status="not_found")])
        cut = annotated(shortened(marked(text, audit), limit))
        assert cut.count("$") == cut.count("$14.2 million ⟦not from the documents⟧")
        assert cut.endswith("[…] ⟦✗ quote not found⟧")
        for start in (re.sub(r" ?⟦.*?⟧| ?\[…\]", "", cut), one_line(text, limit).removesuffix("…")):
            assert text.startswith(f"{start} ") or not start
