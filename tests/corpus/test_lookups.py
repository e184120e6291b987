"""Searching and reading a corpus, and the true lines of code."""

import difflib
import random
import re

import pytest

from rebut.audit.checker import Checker
from rebut.audit.types import Quote
from rebut.core.places import Cells, Label, Numbered
from rebut.core.source import Passage, Source
from rebut.core.tokens import estimate_tokens
from rebut.corpus.corpus import Corpus
from rebut.corpus.readers import read
from rebut.corpus.readers.text import split
from rebut.reports.citations import place
from rebut.system.errors import RebutError

PADDING = "".join(f"limit_{n} = get user name {n}\n" for n in range(120))
APP = f"{PADDING}\ndef get_user_name(row):\n    return row.user.name(strict=True)\n{PADDING}"
CALLER = "from app import get_user_name\n\nprint(get_user_name(row), fetchUserName(row))\nif a !== b:\n"
PAGES = [f"The depot in district {n} keeps the usual hours.\n" * 12 for n in range(1, 41)]
PAGES[9] = "Item 3. Legal Proceedings\nA carrier has sued over the late\ndelivery of parts.\n"
PAGES[11] = "Item 4. Mine Safety\nThe delivery was late.\n"


def source(name, passages, **fields):
    return Source(id="", name=name, sha256="", passages=passages, **fields)


def file(name, text, **fields):
    return source(name, read(name, text.encode()), **fields)


def corpus_of(*sources):
    return Corpus({f"S{n}": each.but(id=f"S{n}") for n, each in enumerate(sources, 1)})


def placed(*pairs):
    return [Passage(text=text, place=where) for where, text in pairs]


@pytest.fixture(scope="module")
def corpus():
    sheets = [
        (Cells(name, (row, 0), (row + 9, 3)), "a | 1\n") for name in ("Plan", "Q3 costs") for row in (1, 11)
    ]
    return corpus_of(
        source(
            "filings/report.pdf", placed(*((Numbered("page", n), text) for n, text in enumerate(PAGES, 1)))
        ),
        file("src/app.py", APP),
        file("src/main.py", CALLER),
        source("model.xlsx", placed(*sheets)),
        source(
            "deck.pptx",
            placed(*((Numbered("slide", n), f"Title {'ABC'[n - 1]}\nWords\n") for n in (1, 2, 3))),
        ),
        source("old.py", placed((Label("lines 1-20"), "a\n"), (Label("lines 21-40"), "b\n"))),
        file("mine.txt", "The password_hint is here.", private=True),
    )


def text_of(corpus, hits):
    return "\n".join(map(str, corpus.show(hits.passages)))


@pytest.mark.parametrize(
    ("name", "at", "expected"),
    [
        *(
            ("S1", at, "S1.5")
            for at in ("page 5", "Page 5", "p. 5", "p5", "5", "S1.5", "[S1.5]", "passage 5")
        ),
        *(("S1", at, "S1.3 S1.4") for at in ("pages 3-4", "pp. 3–4", "page 3 to page 4", "pages 3 and 4")),
        *(("S1", at, "S1.3 S1.4") for at in ("S1.3-S1.4", "S1.3-4", "S1.3, S1.4", "pages 4-3")),
        *((name, "page 5", "S1.5") for name in ("s1", "report.pdf", "./filings/report.pdf", "S1 report.pdf")),
        ("S1.5", "", "S1.5"),
        ("S1", "pages 39-", "S1.39 S1.40"),
        *(
            ("S1", at, "S1.10 S1.11 S1.12")
            for at in ("Item 3", "legal proceedings", "the Legal Proceedings section")
        ),
        *(("S3", at, "S3.1") for at in ("lines 1-400", "L2-L3", "line 2", "", "src/main.py:2")),
        ("src/main.py:2", "", "S3.1"),
        *(("S4", at, "S4.3 S4.4") for at in ("Q3 costs", "sheet 'Q3 costs'")),
        *(("S4", at, "S4.4") for at in ("'Q3 costs'!A12:C14", "Q3 costs rows 12-14")),
        *(("S5", at, "S5.2") for at in ("slide 2", "page 2")),
        ("S6", "lines 25-30", "S6.2"),
    ],
)
def test_a_place_is_read_as_models_write_it(corpus, name, at, expected):
    assert corpus.read(name, at).passages == tuple(expected.split())


@pytest.mark.parametrize(
    ("at", "expected"),
    [
        ("1!A15", "S1.2"),
        ("sheet 1 rows 12-15", "S1.2"),
        ("B!B5:D6", "S1.3"),
        ("'Bob''s'!A12", "S1.6"),
        *((at, "S1.2 S1.4 S1.6") for at in ("row 15", "B15:C16", "$B$15")),
        ("row 1", "S1.1 S1.3 S1.5"),
    ],
)
def test_a_sheet_is_known_by_its_whole_name(at, expected):
    places = [Cells(name, (row, 0), (row + 9, 3)) for name in ("1", "B", "Bob's") for row in (1, 11)]
    corpus = corpus_of(source("model.xlsx", placed(*((place, "a | 1\n") for place in places))))
    assert corpus.read("S1", at).passages == tuple(expected.split())


@pytest.mark.parametrize(
    ("name", "at", "cause"),
    [
        ("S99", "page 1", "no source 'S99'"),
        ("/etc/passwd", "", "no source"),
        ("../src/app.py", "", "no source"),
        ("src/apq.py", "", "Did you mean 'src/app.py'"),
        ("S7", "", "no source"),
        ("mine.txt", "", "no source"),
        ("S1", "S7.1", "no source"),
        ("src", "line 3", "names several sources"),
        ("S1", "page 41", "its last page is 40"),
        ("S1", "lines 1-4", "has no lines"),
        ("S1", "S1.0", "no text at passage 0"),
        ("S1", "Dividends", "no place or heading"),
    ],
)
def test_a_bad_request_gets_a_short_error(corpus, name, at, cause):
    with pytest.raises(RebutError, match=cause) as raised:
        corpus.read(name, at)
    assert len(str(raised.value)) < 300


def test_any_request_gets_passages_or_an_error(corpus):
    chance, answered = random.Random(0), 0
    parts = [
        *"\"'`()[]*.:-!_|\\\0é高 ",
        "S1",
        "S2.",
        "page ",
        "lines ",
        "9" * 30,
        "3",
        "NEAR",
        "Plan",
        "def ",
    ]
    for _ in range(200):
        name, words = ("".join(chance.choices(parts, k=chance.randrange(most))) for most in (3, 7))
        for look in (lambda: corpus.read(name, words), lambda: corpus.search(words, name)):  # noqa: B023
            try:
                answered += bool(corpus.show(look().passages))
            except RebutError:
                continue
    assert answered > 10


def test_a_long_read_is_bounded_and_its_note_leads_to_the_end(corpus):
    at, seen = "pages 1-40", []
    while at:
        hits = corpus.read("S1", at, tokens=1000)
        assert estimate_tokens(text_of(corpus, hits)) <= 1000
        seen += hits.passages
        at = "".join(re.findall(r'"(.*)"', hits.note))
    assert seen == [f"S1.{n}" for n in range(1, 41)]


def test_a_folder_or_an_outline_is_listed(corpus):
    assert corpus.read("src/").note == "src/: S2 app.py, S3 main.py"
    assert "Item 3. Legal Proceedings (page 10)" in corpus.read("S1", "outline").note


@pytest.mark.parametrize(
    ("query", "line", "count"),
    [
        ("get_user_name", "122│def get_user_name(row):", 2),
        ("user.name(", "123│    return row.user.name(strict=True)", 1),
        ("fetchUserName", "3│print(", 1),
        ("UserName", "3│print(", 1),
        ("main.py", "1│from app import", 1),
        ("!==", "4│if a !== b:", 1),
        ('"Late Delivery"', "A carrier has sued", 1),
    ],
)
def test_a_name_or_string_is_found_exactly_and_a_definition_first(corpus, query, line, count):
    hits = corpus.search(query)
    assert len(hits.passages) == count and line in corpus.show(hits.passages)[0].text


def test_a_search_keeps_to_its_source_and_to_what_is_shared(corpus):
    assert corpus.search("get_user_name", "main.py").passages == ("S3.1",)
    assert corpus.search("password_hint") == ((), "Nothing matches. Try fewer or other words.")
    assert "S3.1" in corpus.search("fetchUserName", known={"S3.1"}).note
    with pytest.raises(RebutError, match="empty"):
        corpus.search(' "" ')


def test_matches_past_the_bound_are_named_by_file_and_line():
    many = corpus_of(*(file(f"m{n}.py", f"x = {n}\nclose_all()\n") for n in range(12)))
    assert re.search(r"12 passages have the exact text.* S\d+.1 \(m\d+.py:2\)", many.search("close_all").note)


@pytest.mark.parametrize(
    ("quote", "locator"),
    [
        ("def get_user_name(row):", "src/app.py:122"),
        ("122│def get_user_name(row):\n123│    return row.user", "src/app.py:122-123"),
        ("122│def get_user_name(row): 123│ return row.user", "src/app.py:122-123"),
        ("122| def get_user_name(row):\n123|     return row.user", "src/app.py:122-123"),
        ("131│limit_7 = get user name 7", "src/app.py:131"),
    ],
)
def test_a_citation_of_code_gives_the_quotes_own_line(corpus, quote, locator):
    (cited,) = Checker(corpus.shared).check("", [Quote(quote, "S2")])
    assert (cited.status, cited.locator) == ("verified", locator)
    assert place(cited) == f"{cited.passage}, {locator}"


def test_a_number_in_a_margin_excuses_nothing_else(corpus):
    quotes = [
        Quote("123│    return row.user.name(strict=False)"),
        Quote("1999│A carrier has sued over the late"),
    ]
    assert "verified" not in [each.status for each in Checker(corpus.shared).check("", quotes)]


@pytest.mark.parametrize("seed", range(5))
def test_a_diff_is_shown_and_cited_by_the_lines_of_its_files(seed):
    chance, patch, sides = random.Random(seed), "", {}
    for name in ("a.py", "lib/b c.sql"):
        tag = name[-2:]
        old = [f"{chance.choice(['', '-- ', '++ '])}old_{tag}_{n} = call({n})\n" for n in range(150)]
        new = [
            each
            for line in old
            for each in chance.choices([[line], [], [line, line.replace("old", "new")]], [20, 1, 1])[0]
        ]
        patch += f"diff --git a/{name} b/{name}\n" + "".join(
            difflib.unified_diff(old, new, f"a/{name}", f"b/{name}")
        )
        sides[name] = old, new
    corpus = corpus_of(source("git diff HEAD", split(patch), kind="diff"))
    shown, checker = corpus.select(10, []).documents[0].text, Checker(corpus.shared)
    for name, (old, new) in sides.items():
        for number, line in enumerate(new, 1):
            if "new" in line:
                assert f"\n{number}│+{line.rstrip()}" in shown
                (cited,) = checker.check("", [Quote(f"{number}│+{line}")])
                assert (cited.status, cited.path, cited.line) == ("verified", name, number)
        gone = next(line for line in old if line not in new)
        (cited,) = checker.check("", [Quote(gone.lstrip("-+ "))])
        assert cited.locator == f"{name}:{old.index(gone) + 1} (before the change)"
