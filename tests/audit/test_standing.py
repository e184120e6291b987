"""Text that is struck, removed or a comment says so to the seats and in a citation."""

import random

import pytest

from rebut.audit.checker import Checker
from rebut.audit.types import Quote
from rebut.core.citation import Citation
from rebut.core.findings import status_of
from rebut.core.source import Passage, Source
from rebut.corpus.readers import read
from rebut.corpus.readers.flow import Flow
from rebut.corpus.readers.standing import marked
from rebut.corpus.showing import show
from rebut.reports.passages import marked_passage

PATCH = """--- a/q.sql
+++ b/q.sql
@@ -1,3 +1,2 @@
 select all rows
--- check the owner first
-limit = old_limit
+limit = new_limit
--- a/other.sql
+++ b/other.sql
"""


def source(passages: tuple[Passage, ...], name: str = "a") -> Source:
    return Source(id="S1", name=name, sha256="", passages=passages)


def file(name: str, text: str) -> Source:
    return source(read(name, text.encode()), name)


def prose(*paragraphs: str) -> Source:
    flow = Flow()
    for paragraph in paragraphs:
        flow.paragraph(paragraph)
    return source(flow.passages())


def cite(document: Source, quote: str, claim: str = "") -> Citation:
    return Checker([document]).check(claim, [Quote(quote, "S1", 1)])[0]


TERMS = prose(
    f"Payment is due within {marked('30', 'struck')}{'60'} days of the invoice.",
    f"The buyer may {marked('not ', 'struck')}assign the lease.",
    marked("The seller pays all taxes. Notice must be written.", "struck"),
    "Notice must be written.",
    f"The cap is fixed {marked('Ann: is this too low?', 'comment')} for five years.",
    marked("Signed in Leeds by both.", "recognised"),
)


@pytest.mark.parametrize(
    ("quote", "status", "standing"),
    [
        ("The seller pays all taxes", "unsupported", "struck"),
        ("Payment is due within 30 days", "altered", "live"),
        ("due within 30", "unsupported", "struck"),
        ("The buyer may not assign the lease", "unsupported", "struck"),
        ("may ⟦struck: not⟧ assign the lease", "unsupported", "struck"),
        ("Payment is due within 60 days", "verified", "live"),
        ("The buyer may assign the lease", "verified", "live"),
        ("assign the lease", "verified", "live"),
        ("Notice must be written", "verified", "live"),
        ("The cap is fixed for five years", "verified", "live"),
        ("is this too low?", "verified", "comment"),
        ("fixed ⟦comment: Ann: is this too low?⟧ for five", "verified", "comment"),
        ("⟦recognised: Signed in Leeds", "verified", "recognised"),
        ("", "verified", "live"),
    ],
)
def test_a_quote_has_the_standing_of_its_words(quote: str, status: str, standing: str) -> None:
    citation = cite(TERMS, quote)
    assert (citation.status, citation.standing) == (status, standing)


def test_a_struck_figure_supports_no_claim() -> None:
    quote = "Payment is due within 60 days"
    assert cite(TERMS, quote, "Payment is due within 60 days.").status == "verified"
    assert cite(TERMS, quote, "Payment is due within 30 days.").status == "unsupported"
    assert cite(prose(marked("The fee is waived.", "struck")), "").status == "unsupported"


def test_seats_and_readers_are_shown_the_standing() -> None:
    assert "The buyer may ⟦struck: not⟧ assign" in show(TERMS).text
    assert "struck out" in status_of(cite(TERMS, "The seller pays all taxes"))
    passage = marked_passage(cite(TERMS, "The buyer may assign the lease"), {"S1": TERMS})
    assert passage
    assert ("quoted", "The buyer may ⟦struck: not⟧ assign the lease.") in passage.pieces


def test_a_document_cannot_forge_or_break_a_mark() -> None:
    document = prose("\ufdd0Live words. ⟦struck: too⟧", marked("Old \ufdd4⟧ words.", "struck"))
    assert show(document).text.endswith("Live words. [struck: too]\n⟦struck: Old ] words.⟧")


def test_marks_last_through_any_cutting() -> None:
    chance = random.Random(2)
    for _ in range(30):
        runs = [(chance.random() < 0.5, chance.choice([1, 5, 400])) for _ in range(6)]
        text = "".join(
            marked("old " * size + "\u2028old ", "struck") if gone else "new " * size for gone, size in runs
        )
        for passage in prose(text).passages:
            struck = " ".join(passage.text[start:end] for start, end, _ in passage.spans)
            assert passage.text.isascii()
            assert struck.split() == ["old"] * passage.text.count("old")


@pytest.mark.parametrize(
    ("quote", "standing"),
    [
        ("limit = old_limit", "removed"),
        ("check the owner first", "removed"),
        ("limit = new_limit", "live"),
        ("a/other.sql +++ b/other.sql", "live"),
    ],
)
def test_lines_that_a_patch_removes(quote: str, standing: str) -> None:
    citation = cite(file("fix.patch", PATCH), quote)
    assert (citation.status, citation.standing) == ("verified", standing)


def test_markdown() -> None:
    (passage,) = file(
        "a.md",
        "# ~~Draft~~ Terms\n\nA ~~b\nc~~ <del>d</del> `~~e~~` ~5 to ~6 <!-- f -->\n\n```\n~~g~~\n```\n\n"
        "- [ ] 48<sup>1</sup>\n- [x] 10<sup>6</sup>\n",
    ).passages
    assert [(passage.text[start:end], standing) for start, end, standing in passage.spans] == [
        ("~~Draft~~", "struck"),
        ("~~b\nc~~ <del>d</del>", "struck"),
        ("<!-- f -->", "comment"),
    ]
    assert passage.text.endswith("- ☐ 48 [1]\n- ☒ 10^6\n")
    assert passage.locator.endswith("(Terms)")


@pytest.mark.parametrize(
    ("text", "quote", "is_true"),
    [
        ("We have 48¹ stores", "We have 481 stores", False),
        ("We have 481 stores", "We have 48¹ stores", False),
        ("We have 48¹ stores", "We have 48", True),
        ("We have 48¹ stores", "We have 48 stores", True),
        ("We have 48 [1] stores", "We have 48 stores", True),
        ("We have 48 [1] stores", "We have 481 stores", False),
        ("It holds 10⁶ cells", "It holds 106 cells", False),
        ("It holds 10⁶ cells", "It holds 10 cells", False),
        ("It holds 10⁶ cells", "It holds 10^6 cells", True),
        ("It holds 10⁻⁶ grams", "It holds 10^6 grams", False),
        ("It holds 10⁶ cells", "It holds 10", False),
        ("It holds 10^6 cells", "It holds 10", False),
        ("She owns ⅓ of it", "She owns 13 of it", False),
        ("She owns ⅓ of it", "She owns 1/3 of it", True),
        ("She owns 1/3 of it", "She owns 1-3 of it", False),
        ("She owns 1/3 of it", "She owns 1", False),
        ("It pays 2½ times", "It pays 2 1/2 times", True),
        ("It pays 2½ times", "It pays 21/2 times", False),
        ("It pays 2½ times", "It pays 2", False),
        ("Keep at −20 degrees", "Keep at 20 degrees", False),
        ("Keep at −20 degrees", "20 degrees", False),
        ("Keep at −20 degrees", "Keep at -20 degrees", True),
        ("The ﬁnal oﬀer", "The final offer", True),
        ("- [x] Audit is done", "- [x] Audit is done", True),
        ("- [ ] Audit is done", "- [x] Audit is done", False),
    ],
)
def test_signs_powers_and_fractions_are_quoted_as_they_stand(text: str, quote: str, is_true: bool) -> None:
    assert (cite(file("a.md", text + "."), quote).status == "verified") == is_true
