import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.audit.checker import Checker
from rebut.audit.quotes import search
from rebut.audit.quotes.document import Document
from rebut.audit.quotes.letters import Letters, key_of, plain
from rebut.audit.types import Quote
from rebut.core.places import Label, Numbered
from rebut.core.source import Passage, Source

REPORT = """Nordhavn Marine plc
Freight revenue rose 12.4% to £1,482.6 million in 2031, while fuel costs rose 19.0% to £310.2 million.
Port fees fell to £41.5 million from £47.0 million. The board does not expect that the Baltic route will
reopen this year. There can be no assurance that lenders will waive the covenant, extend the loan or
accept new terms. The ferry unit was un-
profitable, and the ﬁnance team’s well-known “Ørsted” plan was dropped. We did not sell ships, but we
leased four tankers to U.S. Navy contractors. Risks include, but are not limited to, storms and piracy.
The group can't refinance early. Yield moved by -3.5% in the quarter. Adjusted EBIT(1) grew at the café.
Charters last 5-7 years. Spills were <0.5% of cargo. The Asian arm paid HK$80 million in tax.

Dry docking £ (4,210) £ 3,977
Impairment — 512
Crew numbers 199 272 261
Net margin (4.8%) 2.1%
"""
CODE = "def allowed(user, n):\n    if not user.is_admin and n >= 10:\n        return n - 1\n"
DIFF = (
    "--- a/pool.py\n+++ b/pool.py\n@@ -1,4 +1,4 @@\n def take(size):\n"
    "-    if size < limit:\n+    if size <= limit:\n+        count += 1\n         return pool\n"
)


def source(*passages, name="report.txt", id="S1", kind="file"):
    listed = [
        Passage(text=each, place=Label(f"part {n}")) if isinstance(each, str) else each
        for n, each in enumerate(passages, 1)
    ]
    return Source(id=id, name=name, sha256="", kind=kind, passages=tuple(listed))


def cite(quote, *passages, claim="", **settings):
    return Checker([source(*passages or [REPORT], **settings)]).check(claim, [Quote(quote)])[0]


@pytest.mark.parametrize(
    "quote",
    [
        "freight revenue rose 12.4 % to £1482.6 million",
        "**Freight revenue** rose _12.4%_ to £1,482.6 million.",
        "Freight revenue rose \x1b[32m12.4%\x1b[0m",
        "The ferry unit was unprofitable",
        'the finance team\'s well known "Ørsted" plan',
        "we leased four tankers",
        "storms and piracy",
        "does not expect that the Baltic route will reopen",
        "Yield moved by −3.5%",
        "Adjusted EBIT grew at the cafe\u0301",
        "Charters last 5–7 years",
        "Dry docking | (4,210) | 3,977",
        "Dry docking -4,210 3,977",
        "Net margin (4.8)% 2.1%",
        "Impairment | – | 512",
        "Crew numbers 199 272",
        "Freight revenue rose … to £1,482.6 million",
        "Freight revenue rose 12.4% [...] fuel costs rose 19.0%",
        "Freight revenue rose 12.4% ... Port fees fell",
        "leased four tankers ... Navy contractors",
        "… fuel costs rose 19.0% …",
    ],
)
def test_an_honest_quote_is_verified(quote):
    citation = cite(quote)
    assert (citation.status, citation.problems, citation.checked) == ("verified", (), "quote")


@pytest.mark.parametrize(
    ("quote", "problem"),
    [
        ("Freight revenue rose 124% to £1,482.6 million", "number differs"),
        ("Freight revenue rose 12.4% to £1.482,6 billion", "billion"),
        ("Freight revenue rose 12.4% to $1,482.6 million", "symbol differs"),
        ("Freight revenue rose 12.4 to £1,482.6 million", "symbol differs"),
        ("Freight revenue fell 12.4% to £1,482.6 million", "“fell” where the source has “rose”"),
        ("Freight revenue rose 12.4% to £1,482.6", "cuts off the “million”"),
        ("Freight revenue rose 12.4", "cuts off the “%”"),
        ("Freight revenue rose 12", "ends inside a number"),
        ("482.6 million in 2031", "starts inside a number"),
        ("profitable, and the finance team's", "starts inside a word"),
        ("The group can", "ends inside a word"),
        ("The board does", "stops just short"),
        ("the Baltic route will reopen this year", "drops the “not”"),
        ("lenders will waive the covenant", "drops the “no”"),
        ("refinance early. Yield moved", "drops the “can't”"),
        ("The board does expect that the Baltic route", "drops “not”"),
        ("The board does … expect that the Baltic route", "ellipsis drops “not”"),
        ("3.5% in the quarter", "sign differs"),
        ("Yield moved by 3.5%", "sign differs"),
        ("Charters last 5 -7 years", "sign differs"),
        ("Charters last 57 years", "number differs"),
        ("0.5% of cargo", "cuts off the “<”"),
        ("Spills were >0.5% of cargo", "symbol differs"),
        ("$80 million in tax", "cuts off the “HK$”"),
        ("Dry docking 4,210 3,977", "sign differs"),
        ("Dry docking (4,210) (3,977)", "sign differs"),
        ("Dry docking 3,977 (4,210)", "another order"),
        ("Impairment 512 —", "order of columns"),
        ("Crew numbers 199,272 261", "number differs"),
        ("Freight revenue … rose 19.0%", "in the place of another"),
        ("Port fees fell to … £47.0 million", "in the place of another"),
        ("Dry docking … 3,977", "in the place of another"),
        ("Dry docking … 199 272 261", "one sentence or row"),
        ("Freight revenue … fell to £41.5 million", "one sentence or row"),
        ("Port fees fell … Freight revenue rose", "out of order"),
    ],
)
def test_a_misquote_is_altered_and_told_why(quote, problem):
    citation = cite(quote)
    assert citation.status == "altered"
    assert problem in " ".join(citation.problems)
    assert all(part in " ".join(REPORT.split()) for part in citation.found.split(" … "))


def test_found_shows_the_negation_that_was_cut_off():
    assert cite("the Baltic route will reopen").found.startswith("The board does not expect")


@pytest.mark.parametrize(
    "quote", ["", " … ", "the", "in the", "tankers", "Penguins were hired to steer the ships"]
)
def test_what_is_absent_or_trivial_is_not_found(quote):
    citation = cite(quote)
    assert (citation.status, citation.found, citation.source) == ("not_found", None, None)


@pytest.mark.parametrize(
    ("text", "honest", "false"),
    [
        (
            "Der Umsatz stieg auf 1.234,5 Mio. Euro.",
            "Umsatz stieg auf 1234,5 Mio",
            "Umsatz stieg auf 12.345 Mio",
        ),
        ("Le total est de 1\u202f234,5 € net.", "total est de 1 234,5 €", "234,5 € net"),
        ("Le total est de 1 234 567 euros.", "total est de 1,234,567 euros", "234 567 euros"),
        ("Sales were ₹12,34,567 in May.", "Sales were ₹1,234,567", "Sales were ₹1,234.567"),
        ("Scores were 5, -3 and 2.", "Scores were 5, −3 and 2", "Scores were 5, 3 and 2"),
        ("The coupon is 4.125% a year.", "coupon is 4.125%", "coupon is 4,125%"),
        ("Sales 100 200\n% of total 5 9", "Sales 100 200", "Sales 100 200%"),
        ("Выручка не выросла за год.", "ВЫРУЧКА НЕ ВЫРОСЛА", "выросла за год"),
        ("公司收入增长１２．５％，达到30亿元。", "收入增长12.5%", "收入增长12.5%，达到30"),
        ("公司没有出售任何资产。", "没有出售任何资产", "出售任何资产"),
        ("営業利益は△120百万円でした。", "営業利益は-120百万円", "営業利益は120百万円"),
        ("ارتفعت الإيرادات ١٢٪ هذا العام", "ارتفعت الإيرادات 12%", "ارتفعت الإيرادات 21%"),
        ("कंपनी का लाभ कम हुआ", "कंपनी का लाभ कम", "कंपनी का लाभ काम"),
        (
            "See [the audit](https://a.example/1) for 3 gaps.",
            "See the audit for 3 gaps",
            "See the audit for 13 gaps",
        ),
        ("Shares: 1,200. Options: 5.\nMargin .5% overall", "Margin .5% overall", "Margin 5% overall"),
    ],
)
def test_other_notations_and_scripts(text, honest, false):
    assert cite(honest, text).status == "verified"
    assert cite(false, text).status == "altered"


@pytest.mark.parametrize(
    ("text", "quote", "honest"),
    [
        (CODE, "if not user.is_admin and n>=10: return n-1", True),
        (CODE, "not user.is_admin and n > 10", False),
        (CODE, "user.is_admin and n >= 10", False),
        (CODE, "return n + 1", False),
        (DIFF, "def take(size):\n    if size <= limit:\n        count += 1", True),
        (DIFF, "if size < limit:\n    return pool", True),
        (DIFF, "-    if size < limit:\n+    if size <= limit:", True),
        (DIFF, "+    if size < limit:", False),
        (DIFF, "if size < limit:\n    count += 1", False),
        (DIFF, "if size >= limit:", False),
        (DIFF, "count -= 1", False),
    ],
)
def test_code_keeps_its_operators(text, quote, honest):
    settings = {"name": "git diff", "kind": "diff"} if text == DIFF else {"name": "auth.py"}
    assert (cite(quote, text, **settings).status == "verified") == honest


@pytest.mark.parametrize("between", ["", "Annual Report 2031\n7\nNordhavn Marine\n"])
def test_a_quote_runs_over_a_page_break(between):
    bodies = ["Trade was calm. The fleet carried", "9.1 million tonnes of grain."]
    pages = [
        Passage(text=f"Nordhavn Marine\n{body}\nAnnual Report 2031\n{n}", place=Numbered("page", n))
        for n, body in enumerate(bodies, 7)
    ]
    citation = cite(f"The fleet carried {between}9.1 million tonnes", *pages)
    assert (citation.status, citation.page) == ("verified", 7)


def test_a_negation_reaches_over_a_page_break():
    texts = ["The insurer will not\n7", "cover the lost cargo.\n8"]
    pages = [Passage(text=text, place=Numbered("page", n)) for n, text in enumerate(texts, 7)]
    assert cite("cover the lost cargo", *pages).status == "altered"


def test_a_row_may_follow_its_own_headings_only():
    rows = Passage(
        text="Fuel | 31 | 26\nWages | (90) | 84\n",
        place=Label("A8:C9"),
        context="In thousands\nItem | 2031 | 2030",
    )
    assert cite("Item | 2031 | 2030\nWages | (90) | 84", "Costs\n", rows).locator == "A8:C9"
    assert cite("In thousands Item 2031 2030 Wages (90) 84", "Costs\n", rows).status == "verified"
    for false in (
        "Item | 2030 | 2031\nWages | (90) | 84",
        "In millions\nWages | (90) | 84",
        "Item | 2031 | 2030\n31 | 26",
    ):
        assert cite(false, "Costs\n", rows).status != "verified"


def test_distant_passages_cannot_be_spliced():
    citation = cite(
        "The audit began in May. … The chair resigned.",
        "The audit began in May. ",
        "Calm seas. " * 80,
        "The chair resigned.",
    )
    assert citation.status == "altered"
    assert citation.found == "The audit began in May. … The chair resigned."


def test_the_true_place_is_given_whatever_was_cited():
    checker = Checker([source("Ships were sold. ", "Crews were paid. ", "Ships were sold. ")])
    checker.add(source("Docks were built.", id="S2", name="other.txt"))
    quotes = [
        Quote("Ships were sold", "S1", 3),
        Quote("Crews were paid", "S1", 99),
        Quote("Docks were built", "S1", 1),
        Quote("Docks were built", "S9"),
        Quote("", "S1", 2),
        Quote("", "S1", 4),
    ]
    assert [each.passage for each in checker.check("", quotes)] == [
        "S1.3",
        "S1.2",
        "S2.1",
        "S2.1",
        "S1.2",
        None,
    ]
    excerpt, *_ = checker.excerpts(quotes[1:])
    assert (excerpt.before, excerpt.text) == ("Ships were sold. ", "Crews were paid.")


def test_an_honest_place_is_preferred():
    citation = cite(
        "sell the old ferry", "We will not sell the old ferry. ", "Rivals will sell the old ferry."
    )
    assert (citation.status, citation.passage) == ("verified", "S1.2")


def test_a_place_that_supports_the_claim_is_preferred():
    tables = [
        Passage(text="Revenue | 1,480\n", place=Label(unit), context=f"(In {unit})")
        for unit in ("thousands", "millions")
    ]
    citation = cite("Revenue | 1,480", *tables, claim="Revenue was $1.48 billion.")
    assert (citation.status, citation.locator) == ("verified", "millions")


def test_a_claim_is_read_against_all_its_quotes():
    checker = Checker([source(REPORT)])
    claim = "Freight revenue was £1,482.6 million, and port fees were £41.5 million."
    quotes = [
        Quote("Freight revenue rose 12.4% to £1,482.6 million"),
        Quote("Port fees fell to £41.5 million"),
    ]
    assert [(each.status, each.checked) for each in checker.check(claim, quotes)] == [
        ("verified", "figures")
    ] * 2
    misread = checker.check(claim.replace("41.5", "63.9"), quotes)
    assert [each.status for each in misread] == ["verified", "unsupported"]


WORDS = st.sampled_from(["cargo", "Überschuss", "rose", "ﬂeet", "доход", "tolls", "café", "against"])
FIGURES = st.builds(
    lambda form, number: form.format(number / 10),
    st.sampled_from(["{:,.1f}", "€{:,.1f}", "{:.1f}%", "({:,.1f})", "-{:,.1f}", "${:,.1f} million"]),
    st.integers(1, 10**8),
)
SENTENCES = st.lists(st.builds("{} {} {}".format, WORDS, WORDS, FIGURES), min_size=1, max_size=4).map(
    " ".join
)


@given(
    SENTENCES, st.sampled_from([" ", "\n", "  ", "\xa0"]), st.sampled_from(["NFC", "NFD"]), st.integers(0, 40)
)
def test_retyping_and_passage_breaks_do_not_matter(sentence, space, form, cut):
    text = f"Summary. {sentence}. End."
    quote = unicodedata.normalize(form, sentence.upper().replace(" ", space))
    citation = cite(quote, text[:cut], text[cut:])
    assert citation.status == "verified"
    assert sentence in citation.found


@given(SENTENCES, st.data())
def test_any_changed_digit_point_or_sign_matters(sentence, data):
    at = data.draw(st.sampled_from([found.start() for found in re.finditer(r"[-\d.€$%]", sentence)]))
    other = str((int(sentence[at]) + 1) % 10) if sentence[at].isdigit() else ""
    assert cite(sentence[:at] + other + sentence[at + 1 :], f"Summary. {sentence}. End.").status != "verified"


@given(
    st.lists(st.sampled_from([*"ab1 ,.-(%)\n|…ß½\u0301\f\ud800İ", "not ", "word "]), max_size=40).map(
        "".join
    ),
    st.data(),
)
def test_whatever_is_quoted_only_real_words_are_shown(text, data):
    start, end = sorted(data.draw(st.integers(0, len(text))) for _ in range(2))
    for quote in (text[start:end], text[:start] + "…" + text[end:], text[::-1]):
        citation = cite(quote, text.replace("\ud800", ""))
        real = " ".join(text.replace("\ud800", "").split())
        assert all(part in real for part in (citation.found or "").split(" … "))


@pytest.mark.parametrize("joint", ["", "… "])
def test_a_looping_quote_is_not_judged_in_every_place_of_a_looping_source(joint, monkeypatch):
    judged, judge = [], search._judge
    monkeypatch.setattr(search, "_judge", lambda *arguments: judged.append(1) or judge(*arguments))
    half = "tolls 4,210 " * 150
    assert cite(half + joint + half, "tolls (4,210) " * 400).status == "altered"
    assert 0 < len(judged) < 20


CSV = "Name | Margin | Growth\nElm Grocers | 33.6 | 49.2\nAsh Stores | 120 | 450\nOak, Ltd | 1.250 | -3.5\n"
EUROPEAN_CSV = "Posten | 2024 | 2023\nEBITDA | -127,4 | 88,9\nUmsatz | 1.842,5 | 1.710,3\n"


@pytest.mark.parametrize(
    ("table", "quote", "status"),
    [
        (CSV, "Elm Grocers,33.6,49.2", "verified"),
        (CSV, "Ash Stores,120,450", "verified"),
        (CSV, '"Oak, Ltd",1.250,-3.5', "verified"),
        (CSV, "Elm Grocers,33.6,49.2\nAsh Stores,120,450", "verified"),
        (CSV, "Name,Margin,Growth\nAsh Stores,120,450", "verified"),
        (EUROPEAN_CSV, "EBITDA;-127,4;88,9", "verified"),
        (EUROPEAN_CSV, "Umsatz;1.842,5;1.710,3", "verified"),
        (EUROPEAN_CSV, 'EBITDA,"-127,4","88,9"', "verified"),
        (CSV, "Ash Stores 120,450", "altered"),
        (CSV, "Elm Grocers,336,49.2", "altered"),
        (CSV, "Elm Grocers,3.36,49.2", "altered"),
        (CSV, '"Oak, Ltd",1.250,3.5', "altered"),
        (EUROPEAN_CSV, "EBITDA;127,4;88,9", "altered"),
        (EUROPEAN_CSV, "EBITDA;-127;4,88,9", "altered"),
        (EUROPEAN_CSV, "1.842,5", "not_found"),
    ],
)
def test_a_row_may_be_copied_from_the_raw_csv(table, quote, status):
    assert cite(quote, table, name="peers.csv").status == status


@given(st.text(), st.lists(st.tuples(st.integers(0, 30), st.integers(0, 5))))
def test_blanking_agrees_with_indexing_afresh(text, cuts):
    ranges = [(start, start + size) for start, size in cuts if start + size <= len(text)]
    blanked = Letters(plain(text)).blanked(ranges)
    fresh = Letters(blanked.text)
    assert (len(blanked.text), blanked.key, blanked.places) == (len(text), fresh.key, fresh.places)


@pytest.mark.parametrize(
    ("text", "quote", "honest"),
    [
        ("Customers who did not renew paid 4 million in fees.", "paid 4 million in fees", True),
        ("It is not surprising that margins fell sharply.", "margins fell sharply", True),
        ("Loans with no collateral rose to 9 million.", "rose to 9 million", True),
        ("Whether or not the deal closes, fees are due.", "the deal closes", True),
        ("Audited: No\nRevenue rose by a tenth.", "Revenue rose by a tenth", True),
        ("# do not retry\nthe pool is closed first", "the pool is closed", True),
        ("The accounts have not yet been audited by Elm.", "audited by Elm", False),
        ("We no longer sell insurance.", "sell insurance", False),
        ("No customer exceeded 10% of sales.", "customer exceeded 10% of sales", False),
        ("We do not expect to pay a dividend.", "pay a dividend", False),
        ("We cannot assure you that the loan will be renewed.", "the loan will be renewed", False),
    ],
)
def test_only_its_own_negation_alters_a_quote(text, quote, honest):
    assert cite(quote, text).status == ("verified" if honest else "altered")


NAMES = "def take(self, timeout):\n    return maxRetries * pool_size or Semaphore()\nassert!(depth > 0)\n"


@pytest.mark.parametrize(
    ("quote", "in_code", "in_prose"),
    [
        *((name, True, True) for name in ("maxRetries", "`pool_size`", "Semaphore()", "depth > 0")),
        *((word, True, False) for word in ("timeout", "take", "Semaphore")),
        *((word, False, False) for word in ("return", "self", "or", "time", "0", "minRetries", "size")),
    ],
)
def test_an_identifier_can_be_cited_and_a_trivial_word_cannot(quote, in_code, in_prose):
    assert (cite(quote, NAMES, name="pool.py").status == "verified") == in_code
    assert (cite(quote, NAMES, name="notes.txt").status == "verified") == in_prose


TABLE = (
    "Item | 2031 | | 2030\nNet sales | $ 1,460 | | $ 502\nImpairment | — | | (38)\nMargin | 12.5% | | 9%\n"
)


@pytest.mark.parametrize(
    ("text", "name", "quote"),
    [
        (TABLE, "a.pdf", "| Net sales | $ 1,460 | | $ 502 |"),
        (TABLE, "a.pdf", "Net sales $1,460 $502"),
        (TABLE, "a.pdf", "Net sales | 1,460 | 502"),
        (TABLE, "a.pdf", "Net sales: 1,460, 502"),
        (TABLE, "a.pdf", "Impairment (38)"),
        (TABLE, "a.pdf", "Impairment | — | (38)\\nMargin | 12.5% | 9%"),
        (TABLE, "a.pdf", "| Item | 2031 | 2030 |\n|---|---|---|\n| Margin | 12.5% | 9% |"),
        (TABLE, "a.pdf", "Net sales | $ 1,460 | $ 502 … Margin | 12.5% | 9%"),
        ("Other | 28 | 31\nPercent of sales | 2 | 3", "a.pdf", "Other 28 31"),
        (CODE, "a.py", "n >= 10:\\n\\treturn n - 1"),
        ('print("one\\ntwo")', "a.py", 'print("one\\ntwo")'),
        (DIFF, "a.diff", "+    if size <= limit:\n+        count += 1"),
        (DIFF, "a.diff", "+ if size <= limit: count += 1"),
        (DIFF, "a.diff", "if size <= limit:\n+        count += 1"),
        (DIFF, "a.diff", "def take(size):\n+    if size <= limit:"),
        (DIFF, "a.diff", "-    if size < limit:\n         return pool"),
    ],
)
def test_rows_and_lines_are_found_as_models_write_them(text, name, quote):
    citation = cite(quote, text, name=name)
    assert (citation.status, citation.problems) == ("verified", ())


def test_words_from_another_source_than_the_cited_one_say_so():
    checker = Checker([source("Ships were sold.", name="elm.txt"), source("Docks were built.", id="S2")])
    right, wrong = checker.check("", [Quote("Docks were built", "S2"), Quote("Docks were built", "S1")])
    assert (right.misplaced, wrong.misplaced) == ("", "The words are from S2 (report.txt), not S1 (elm.txt).")


@pytest.mark.parametrize(
    ("quote", "status"),
    [
        ("Die Fähre 27 lief früh aus, and tolls at pier 27 rose", "verified"),
        ("Die Fähre 27 lief … and tolls at pier 27 rose", "verified"),
        ("Die Fähre 27 lief spät aus, and tolls at pier 27 rose", "altered"),
        ("Penguins were hired to steer the ships", "not_found"),
    ],
)
def test_a_large_room_is_searched_without_indexing_all_of_it(quote, status, monkeypatch):
    opened, start = [], Document.__init__
    monkeypatch.setattr(Document, "__init__", lambda self, each: opened.append(each) or start(self, each))
    text = "Die Fähre {0} lief früh aus, and tolls at pier {0} rose."
    (citation,) = Checker([source(text.format(n), id=f"S{n}") for n in range(40)]).check(
        "", [Quote(quote, "S1")]
    )
    assert (citation.status, citation.source) == (status, None if status == "not_found" else "S27")
    assert len(opened) <= 5


def test_a_misquote_is_compared_with_the_likest_of_many_alike_sentences():
    form = "Net income at the {} depot increased {}% to ${} million compared to the year before. "
    text = "".join(form.format(f"no. {n}", n + 0.5, 100 + n) for n in range(30))
    citation = cite(form.format("no. 21", 21.5, 121).replace("million", "billion"), text)
    assert citation.problems == ("The quote has “billion” where the source has “million”.",)


@given(st.lists(st.text() | st.just("Plain words, and 1.5 figures, in a long run. ")).map("".join))
def test_each_letter_is_placed_at_the_character_that_gave_it(text):
    letters = Letters(plain(text))
    each = [(letter, at) for at, char in enumerate(letters.text) for letter in key_of(char)]
    assert list(zip(letters.key, letters.places, strict=True)) == each
