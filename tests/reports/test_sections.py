"""Views draw any protocol's sections. Each test swaps in a verdict that no view has heard of."""

import pytest
from lxml import html

from rebut.cli import session
from rebut.core import sections as blocks
from rebut.core.verdict import Verdict
from rebut.protocols import protocol_named
from rebut.protocols.verdicts import verdict_of
from rebut.reports.html import render_html
from rebut.reports.outline import verdict_lines
from tests.reports import sample
from tests.reports.test_stress_report import page_of_markdown, words

ATTACK = '# "><script>x</script>\n\n# Heading\n![a](x) [b](javascript:x)\x1b\u202e'
both_reports = pytest.mark.parametrize("render", [render_html, page_of_markdown])


class Race(Verdict):
    winner: str
    laps: int = 0
    runners_up: tuple[str, ...] = ()
    protest: str | None = None

    @property
    def exit_code(self):
        return 4 if self.protest else 0


class EveryBlock(Verdict):
    def sections(self):
        cited, x = sample.checker().check("", [sample.Quote(sample.GROWTH)]), ATTACK
        step, fact = blocks.Step(x, x), blocks.Fact(x, x, x, x, x, cited)
        remark = blocks.Remark(x, x, "for", cited, [blocks.Working(x, x, x, x, [x])], x)
        drawn = [
            blocks.Prose(x, "plain", cited, x, x),
            blocks.Facts([fact], "list", x),
            blocks.Facts([fact], "cards"),
            blocks.Table([x, x], [[x, blocks.Cell(x, url="javascript:x")]], citations=cited),
            blocks.Claims([blocks.Claim([remark], x, x, step, x)]),
            blocks.Paths([x], [blocks.Path(x, x, [step], x)], f"Key {x}"),
        ]
        return [blocks.Section("all", x, drawn, ("terminal", "body"), subtitle=x)]


@pytest.fixture
def record_of(monkeypatch):
    def record_of(kind, result, **run):
        monkeypatch.setattr(protocol_named("ask"), "Verdict", kind)
        return sample.record("ask", result, [sample.turn("lap.1", "a", "An opening.")], **run)

    return record_of


def test_a_verdict_is_told_by_its_filled_fields():
    verdict = Race(winner="The\nhare", runners_up=("tortoise", "snail"))
    assert verdict.headline == "The hare"
    assert verdict_lines(verdict) == ["Winner: The hare", "Laps: 0", "Runners up: tortoise; snail"]


@both_reports
def test_default_sections_lead_the_report(record_of, render):
    text = words(html.fromstring(render(record_of(Race, {"winner": "hare"}))))
    assert text.index("Winner: hare") < text.index("An opening.")


@both_reports
def test_a_run_without_a_verdict_shows_no_default_as_a_result(record_of, render):
    text = words(html.fromstring(render(record_of(Race, None, status="failed"))))
    assert "An opening." in text and "Laps" not in text


@pytest.mark.parametrize(
    ("status", "protest", "code"),
    [("complete", None, 0), ("complete", "Foul", 4), ("partial", "Foul", 3), ("failed", "Foul", 1)],
)
def test_only_a_complete_run_exits_with_its_verdicts_code(record_of, status, protest, code):
    record = record_of(Race, {"winner": "hare", "protest": protest}, status=status)
    assert session.exit_code(record) == code


@both_reports
def test_every_block_shows_its_citations_and_keeps_text_as_text(record_of, render):
    body = html.document_fromstring(render(record_of(EveryBlock, {"filled": True}))).body
    assert words(body).count("○ quote found") == 5
    assert not body.xpath("//script | //img | //a[starts-with(@href, 'javascript')]")
    assert len(body.xpath("//h1")) == 1
    assert not {"\x1b", "\u202e"} & set(words(body))


def test_every_block_is_bare_lines_in_a_terminal(record_of):
    lines = verdict_lines(verdict_of(record_of(EveryBlock, {"filled": True})))
    assert len(lines) == 10
    assert not {"\x1b", "\u202e", "\n"} & set("".join(lines))
