from pathlib import Path
from threading import Timer

import pytest
from lxml import html
from markdown_it import MarkdownIt

from rebut.reports.files import write_reports
from rebut.reports.html import render_html
from rebut.reports.markdown import render_markdown
from tests.reports import sample
from tests.support.stress import seat_stress


def page_of_markdown(record):
    return MarkdownIt("commonmark").enable("table").render(render_markdown(record))


@pytest.fixture(params=[render_html, page_of_markdown], ids=["html", "markdown"])
def render(request):
    return lambda record: html.document_fromstring(request.param(record)).body


def words(element):
    return " ".join(element.text_content().split())


def test_the_conclusion_comes_before_the_ledger(render):
    text = words(render(sample.stress_record(sample.result())))
    first = text[: text.index("Challenged")]
    for expected in (
        *("Proceed only if", "Hollowmere renews", "Do not proceed", "Bullish", "survive: 1 of 3"),
        *("against its own rulings", "low double-digit", "Net debt to EBITDA", "Above 3.50x", "0.42"),
        *(
            "no probability of profit",
            "One model sat in every seat",
            "scan.pdf: no text",
            "Quality checks that failed",
            "No claim cites the documents",
        ),
    ):
        assert expected in first


def test_nothing_of_the_result_is_left_out(render):
    text = words(render(sample.stress_record(sample.result())))
    for expected in (
        *("could only dismiss it", "No citation for this claim was verified", "repeated", "○ quote found"),
        *("○ figures traced", "≠ altered", "✗ not found", "! unsupported", "98.6%", "Equity can cure it"),
        *("No cure is agreed", "54.0 / (16.0 * 0.9) = 3.75", "not sourced: 0.9", "It divides by zero"),
        *("April 2027", "Density lifted", "went in-house", "not checked", "tender terms", "✗ failed"),
        *("conceded the covenant", "it is borrowed", "Half of the claims", "0.45", "Service is good"),
        *("bull 1, bear 3", "One buyer sets", "contract is safe", "storage compounds", "debt.md", "$0.75"),
        "bear: spare (spare-2), in place of first",
    ):
        assert expected in text
    assert "raw_json" not in text


@pytest.mark.parametrize("kept", [None, (), ("thesis", "ledger"), ("ledger", "bear_recommendation")])
def test_a_run_that_stopped_early_claims_no_conclusion(render, kept):
    outcome = None if kept is None else {key: sample.result()[key] for key in kept} or None
    text = words(render(sample.stress_record(outcome, status="failed", error="Agent 'first' timed out.")))
    assert "has no conclusion" in text and "timed out" in text and "rebut resume 0123456789ab" in text
    assert "None" not in text.replace("None above", "") and "raw_json" not in text


def test_foreign_text_adds_no_element(render):
    attack = (
        '"><script>x</script><img src=x>\n\n# Heading\n![a](http://127.0.0.1/) [b](javascript:x)\x1b\u202e'
    )
    body = render(sample.hostile_stress_record(attack))
    assert not body.xpath("//script | //img | //a[contains(@href, 'script:')]")
    assert "<script>x</script>" in words(body)
    assert not {"\x1b", "\u202e"} & set(words(body))


def test_a_path_shows_whom_the_ruling_helps():
    page = html.fromstring(render_html(sample.stress_record(sample.result())))
    assert [[words(step) for step in row.iter("li")] for row in page.xpath("//a[@class='path']")] == [
        ["○Figures traced", "▼Challenged", "▲Defended", "", "▲Survives"],
        ["✗Barred", "○No challenge", "", "", "▼Dismissed"],
        ["!Doubted", "▼Challenged", "▽Conceded", "", "▼Dismissed"],
        ["○Quote found", "", "▽Conceded", "▼Pressed", "▼Material"],
    ]
    assert {link[1:] for link in page.xpath("//a/@href")} <= set(page.xpath("//@id"))


def test_both_files_share_a_stem_and_another_run_overwrites_neither(tmp_path):
    paths = write_reports(sample.stress_record(sample.result(), folder=tmp_path))
    assert paths[0].endswith(".stress.md") and paths[1] == paths[0].removesuffix("md") + "html"
    assert write_reports(sample.stress_record(sample.result(), folder=tmp_path, reports=paths)) == paths
    Path(paths[0]).unlink()
    others = write_reports(sample.stress_record(None, folder=tmp_path, id="ba9876543210"))
    assert not set(others) & set(paths)
    assert "0123456789ab" in Path(paths[1]).read_text()


def test_a_stress_test_saves_the_reports_that_show_prints(sandbox):
    markdown, page = (Path(path).read_text() for path in sandbox.events(*seat_stress(sandbox))[-1]["reports"])
    assert sandbox.run("show", "last").stdout == markdown
    assert sandbox.run("show", "last", "--format", "html").stdout == page
    body = html.fromstring(page).body
    assert len(body.xpath("//a[@class='path']")) == len(sandbox.record()["result"]["ledger"])
    assert body.xpath("//*[@id='item-A1']//mark")[0].text == "Net sales rose 12% to $4.2 million"
    assert '"claim"' not in markdown + words(body)


def test_a_failed_stress_test_reports_the_ledger_so_far(sandbox):
    command = seat_stress(sandbox)
    sandbox.agent("market", {"exit": 1})
    text = words(html.parse(sandbox.events(*command, code=1)[-1]["reports"][1]).getroot().body)
    assert "has no conclusion" in text and "No ruling" in text and "a second depot is ready" in text


def test_two_processes_that_report_one_run_at_once_write_one_file(tmp_path):
    record = sample.stress_record(sample.result(), folder=tmp_path)
    report, page = map(Path, write_reports(record))
    page.unlink()
    report.write_bytes(b"")  # the other has made the file, and is about to name the run in it
    other = Timer(0.05, report.write_text, [record.run.id])
    other.start()
    paths = write_reports(record)
    other.join()
    assert paths == (str(report), str(page))
