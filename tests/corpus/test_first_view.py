"""What the seats see before they look anything up."""

import re

import pytest

from rebut.core.source import Source
from rebut.core.tokens import estimate_tokens
from rebut.corpus.corpus import Corpus
from rebut.corpus.outline import outline
from rebut.corpus.readers import read
from rebut.corpus.readers.text import split
from rebut.corpus.statements import statements_of

INCOME = [
    "Revenue",
    "Cost of sales",
    "Gross profit",
    "Profit before tax",
    "Income tax",
    "Profit for the year",
]
BALANCE = ["Cash", "Inventories", "Total assets", "Borrowings", "Total liabilities", "Total equity"]
CASH = ["Cash from operating activities", "Plant", "Investing activities", "Loans", "Financing activities"]


def table(title, labels, year, mark):
    rows = "".join(
        f"<tr><td>{label}</td><td>{mark}{n}</td><td>1,0{n}0</td></tr>" for n, label in enumerate(labels)
    )
    return f"<h2>{title}</h2><table><tr><th></th><th>{year}</th><th>{year - 1}</th></tr>{rows}</table>"


def filing(number, company="Alder", year=2024):
    talk = "".join(
        f"<h2>Topic {n}</h2><p>{f'Revenue recognition at depot {n * 37} follows the policy of region {n}. ' * 9}</p>"
        for n in range(40)
    )
    page = [
        table("Highlights", INCOME, year, "9,99"),
        talk,
        table("Consolidated statement of profit or loss", INCOME, year, "1,11"),
        table("Consolidated statement of financial position", BALANCE, year, "2,22"),
        table("Consolidated cash flow statement", CASH, year, "3,33"),
        table("Parent company balance sheet", BALANCE, year, "8,88"),
    ]
    name = f"{company}-{year}.html"
    return Source(id=f"S{number}", name=name, sha256="", passages=read(name, "".join(page).encode()))


def corpus_of(*sources):
    return Corpus({each.id: each for each in sources})


def test_the_main_statements_are_told_from_summaries_and_shown_for_a_broad_thesis():
    source = filing(1)
    marks = [
        re.findall(r"\d,\d\d", source.passages[each.passages[0]].text)[0] for each in statements_of(source)
    ]
    assert marks == ["1,11", "2,22", "3,33"]
    shown = corpus_of(source).select(2500, ["Alder is a good buy"]).documents[0].text
    assert all(mark in shown for mark in marks)


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("revenue growth", "1,11"),
        ("total debt 2024", "2,22"),
        ("capex", "3,33"),
        ("revenue recognition", "depot"),
    ],
)
def test_a_statement_ranks_first_only_for_a_question_about_figures(query, first):
    corpus = corpus_of(filing(1))
    assert first in corpus.show(corpus.search(query).passages[:1])[0].text


@pytest.mark.parametrize(
    ("query", "name"), [("Birch revenue", "Birch-2024"), ("Birch's revenue in FY2023", "Birch-2023")]
)
def test_of_many_filings_the_one_asked_about_comes_first(query, name):
    made = [(company, year) for company in ("Alder", "Birch", "Cedar") for year in (2022, 2023, 2024)]
    corpus = corpus_of(*(filing(number, *each) for number, each in enumerate(made, 1)))
    assert name in corpus.show(corpus.search(query).passages[:1])[0].label
    (shown,) = (each.text for each in corpus.select(2500, [query]).documents if name in each.label)
    assert all(mark in shown for mark in ("1,11", "2,22", "3,33"))


@pytest.mark.parametrize("path", ["pkg{a}/mod{b}/file{n}.py", "flat/file{n}.py", "d{n}/file.py"])
def test_the_outline_of_thousands_of_files_is_bounded_and_counts_them_all(path):
    one = Source(id="", name="", sha256="", passages=split("x = 1\n"))
    sources = [one.but(id=f"S{n}", name=path.format(a=n % 9, b=n % 70, n=n)) for n in range(1, 5001)]
    text = outline(sources, 2000)
    counted = sum(
        int(count.replace(",", "")) for count in re.findall(r"\b([\d,]+) (?:files?\b|more$)", text, re.M)
    )
    assert 1000 < estimate_tokens(text) <= 2000 and counted + len(re.findall(r"\bS\d", text)) == 5000


def write_project(sandbox):
    sandbox.write(
        "proposal.md", "".join(f"Step {n} moves one more shelf to the annex.\n\n" for n in range(250))
    )
    for n in range(40):
        sandbox.write(f"src/part{n}.py", "".join(f"cache_{n}_{m} = retry({m})\n" for m in range(100)))


def first_prompt(sandbox, *arguments):
    return sandbox.run("-s", "Is the cache retry sound?", "--show-prompt", *arguments).stdout


def test_a_named_file_stays_whole_beside_a_context_that_matches_better(sandbox):
    write_project(sandbox)
    sandbox.defaults(document_tokens=5500)
    prompt = first_prompt(sandbox, "--context", ".", "--files", "proposal.md")
    assert all(f"Step {n} moves" in prompt for n in range(250))
    assert re.search(r"\n\d+│cache_", prompt) and re.search(r"<outline-.*\nsrc/: S\d+ part", prompt)
    assert estimate_tokens(prompt) < 6500


def test_a_named_file_that_nearly_fills_a_small_window_gives_no_room_to_look_ups(sandbox):
    write_project(sandbox)
    sandbox.write("long.md", "".join(f"Step {n} moves one more shelf to the annex.\n\n" for n in range(650)))
    for name in sandbox.config["agents"]:
        sandbox.configure(name, **sandbox.config["agents"][name] | {"context_tokens": 20_000})
    prompt = first_prompt(sandbox, "-t", "1", "--no-summary", "--context", "src", "--files", "long.md")
    assert all(f"Step {n} moves" in prompt for n in range(650)) and "<outline-" in prompt


def test_a_large_window_is_not_filled(sandbox):
    sandbox.write("log.txt", "".join(f"Entry {n} of the cache was kept.\n" for n in range(16_000)))
    for name in sandbox.config["agents"]:
        sandbox.configure(name, **sandbox.config["agents"][name] | {"context_tokens": 1_000_000})
    assert 90_000 < estimate_tokens(first_prompt(sandbox, "--files", "log.txt")) < 101_000


def test_a_repository_shows_its_code_and_not_the_statements_of_a_sample():
    code = [
        Source(id=f"S{n}", name=f"retry{n}.py", sha256="", passages=split(f"WAIT_{n} = backoff({n})\n" * 200))
        for n in (2, 3)
    ]
    corpus = corpus_of(*(each.but(tier=2) for each in (filing(1), *code)))
    shown = "".join(each.text for each in corpus.select(2500, ["How long is the backoff?"]).documents)
    assert "backoff" in shown and "1,110" not in shown
