"""Each figure of a claim is traced on its own, and code accuses only for an exact reason."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.audit.checker import Checker
from rebut.audit.claims.figures import figures_in, find_figures
from rebut.audit.claims.tracer import MAX_FIGURES
from rebut.audit.types import Calculation, Quote
from rebut.core.citation import Citation
from rebut.core.places import Label
from rebut.core.source import Passage, Source
from rebut.corpus.readers import read

ACCOUNTS = """# Results

(In millions, except per share data)

| | 2024 | 2023 | 2022 | Change |
|---|---|---|---|---|
| Revenue | $2,412.5 | $2,010.4 | $1,650.0 | 20% |
| Gross profit | 772.0 | 683.5 | 540.0 | 13% |
| Research and development | 331.0 | 356.0 | 296.0 | (7)% |
| Operating income (loss) | (41.2) | 30.9 | 88.0 | |
| Capital expenditures | (312.1) | (280.4) | (190.0) | |
| Diluted earnings per share | $3.12 | $2.60 | $2.05 | |
"""
SALES, PROFIT, RESEARCH, LOSS, CAPEX, EPS = ACCOUNTS.splitlines()[6:]
UK = "Revenue rose 8.0% to £540.0m (2023: £500.0m), while operating profit fell 4.0% to £48.6m."
PLAN = "The table holds 840 GB. A restore took 95 minutes."
BUYBACK = "We repurchased 4.0 million shares at a cost of $250.0 million."
LOAN = "We had $215.0 million outstanding under a $600.0 million facility, at SOFR plus 1.75%."
NARROWED = "Gross margin narrowed by 140 basis points to 38.2 per cent."
GUIDANCE = "We expect sales of $2.6 billion to $2.8 billion."
PUBS = "We opened fourteen pubs and closed six, ending the year with 327 sites."
DEBT = "Net debt is $54.0 million, and may not exceed 3.50x EBITDA, which is $16.0 million."
PROSE = (UK, PLAN, BUYBACK, LOAN, NARROWED, GUIDANCE, PUBS, DEBT)


def checker(text: str, name: str = "a.md") -> Checker:
    return Checker([Source(id="S1", name=name, sha256="", passages=read(name, text.encode()))])


REPORT = checker("\n\n".join((*PROSE, ACCOUNTS)))


def check(claim: str, *quotes: str, steps=(), using: Checker = REPORT) -> list[Citation]:
    return using.check(claim, [Quote(quote) for quote in quotes], steps)


def alone(claim: str, text: str, name: str = "a.txt") -> Citation:
    return check(claim, text, using=checker(text, name))[0]


def traces(citation: Citation) -> dict[str, str]:
    return {each.figure: each.from_ if each.trace == "derived" else each.trace for each in citation.traces}


@pytest.mark.parametrize(
    ("quotes", "claim", "true", "false"),
    [
        ([SALES], "Sales reached ${}bn in 2024, as the 10-K shows.", "2.41", "2.14"),
        ([SALES], "Sales were $2.41 {}.", "billion", "million"),
        ([BUYBACK], "It spent {} $240 million.", "over", "under"),
        ([SALES], "Revenue grew {}% since 2022.", "46", "56"),
        ([SALES], "Revenue compounded at about {}% a year.", "21", "27"),
        ([SALES], "Revenue averaged ${} billion over 3 years.", "2.02", "2.12"),
        ([SALES], "Sales were $2.01 billion in {}.", "2023", "2024"),
        ([SALES], "Sales grew 21.8% in {}.", "2023", "2024"),
        ([SALES], "Sales {} by $402 million.", "rose", "fell"),
        ([SALES], "Sales {} to $2.41 billion.", "climbed", "dropped"),
        ([SALES], "Sales {} 20%.", "increased", "decreased"),
        ([SALES], "Sales rose {}%.", "20.0", "16.7"),
        ([SALES], "Growth slowed from 21.8% to 20.0%, or by {} points.", "1.8", "2.8"),
        ([SALES, PROFIT], "Gross margin went from 34.0% to {}%.", "32.0", "29.0"),
        ([SALES, PROFIT], "Gross margin lost {} bps.", "200", "300"),
        ([SALES, PROFIT], "Gross margin is {}%.", "30-35", "50-55"),
        ([PROFIT], "{} was $772 million.", "Gross profit", "Revenue"),
        ([RESEARCH], "R&D was {} 7%.", "down", "up"),
        ([LOSS], "The operating {} was $41.2 million.", "loss", "profit"),
        ([LOSS], "Operating income was {}$41.2 million.", "-", ""),
        ([SALES], "Revenue was {}$2.41 billion.", "", "-"),
        ([CAPEX], "Cash flow is strong, and capex was ${} million.", "312", "321"),
        ([EPS], "EPS was ${}.", "3.12", "3.21"),
        ([UK], "Revenue was {}540m.", "£", "$"),
        ([UK], "Revenue {} 8%.", "rose", "fell"),
        ([UK], "Sales rose 8 {}.", "per cent", "basis points"),
        ([UK], "The business tacked on £{}m.", "40", "60"),
        ([PLAN], "The table is 0.84 {}.", "TB", "GB"),
        ([PLAN], "A restore takes about {} hours.", "1.6", "2.6"),
        ([BUYBACK], "Buybacks cost ${} a share.", "62.50", "72.50"),
        ([LOAN], "There is still ${} million of dry powder.", "385", "345"),
        ([LOAN], "It is priced at {} bps over SOFR.", "175", "225"),
        ([NARROWED], "Gross margin went from {}% to 38.2%.", "39.6", "41.6"),
        ([GUIDANCE], "Guidance is $2.6-{}bn.", "2.8", "3.1"),
        ([GUIDANCE], "The midpoint is ${}bn.", "2.7", "2.9"),
        ([PUBS], "It opened {} pubs.", "fourteen", "nineteen"),
    ],
)
def test_only_the_misreading_is_accused(quotes, claim, true, false):
    fair = check(claim.format(true), *quotes)
    assert {(each.status, each.checked) for each in fair} == {("verified", "figures")}
    assert "unsupported" in {each.status for each in check(claim.format(false), *quotes)}


@pytest.mark.parametrize(
    ("source", "claim", "true", "false"),
    [
        ("Das Werk hat 100 Mitarbeiter.", "Es hat {} Mitarbeiter.", "100", "900"),
        ("Der Umsatz stieg von 1.000 Mio. € auf 1.250 Mio. €.", "Er beträgt {} Mrd. €.", "1,25", "12,5"),
        ("Der Umsatz stieg von 80,0 Mio. € auf 90,0 Mio. €.", "Er stieg um {} %.", "12,5", "15,2"),
        ("Les ventes sont de 12 450 millions d'euros.", "Sales were €{} billion.", "12.45", "0.45"),
        ("売上高は1億2000万円でした。", "Sales were ¥{} million.", "120", "12"),
        ("2024年收入为120亿元，上年为100亿元。", "2024年收入增长{}％。", "２０", "３０"),
        ("Sales were ₹1,20,000 in all.", "Sales were ₹{} lakh.", "1.2", "12"),
        ("The quarterly dividend is $0.31 per share.", "That is ${} a year.", "1.24", "1.55"),
        ("Americas 113.7 96.2\nEurope 50.3 39.1\nAsia 22.4 15.0", "The Americas are {}%.", "61.0", "66.0"),
        ("We sold 41,170 airplanes.", "It sold {} airplanes.", "about 41,000", "41"),
        ("We sold 41,170 airplanes.", "It sold {} airplanes.", "41.2 thousand", "41.2"),
        ("Le prix est de 3,456 euros.", "Le prix est de {} euros.", "3,5", "3,7"),
        ("Das Werk hat 1.250 Mitarbeiter.", "It has {} staff.", "1,250", "1,350"),
        ("The EBIT margin was minus 40.2%.", "The EBIT margin was {}40.2%.", "-", ""),
    ],
)
def test_figures_are_read_in_any_language(source, claim, true, false):
    assert alone(claim.format(true), source).problems == ()
    assert alone(claim.format(false), source).problems


@pytest.mark.parametrize(
    ("code", "true", "false"),
    [
        ("LIMIT = 64 * 1024", "64 KiB", "32 KiB"),
        ("LIMIT = 65_536", "64 KiB", "64 MiB"),
        ("LIMIT = 1 << 20", "1 MiB", "4 MiB"),
        ("header = stream.read(2)", "2 bytes", "4 bytes"),
        ("timeout_ms = 30000", "30 seconds", "3 seconds"),
        ("ttl = 24 * 60 * 60", "1 day", "2 days"),
    ],
)
def test_a_constant_in_code_gives_its_measure(code, true, false):
    assert alone(f"One point: line 12 of a.py:40 sets {true}.", code, "a.py").problems == ()
    assert alone(f"It sets {false}.", code, "a.py").problems


@pytest.mark.parametrize(
    ("headings", "true", "false"),
    [
        ("Q1 2024 | Q2 2024", "Q2 2024", "Q1 2024"),
        ("Q1 2024 | Q2 2024", "the second quarter", "the first quarter"),
        ("January | February", "Feb", "January"),
    ],
)
def test_a_figure_belongs_to_its_own_quarter_or_month(headings, true, false):
    row = "| Users | 3,100 | 4,250 |"
    table = checker(f"| | {headings} |\n|---|---|---|\n{row}\n")
    found = [check(f"There were 4,250 users in {period}.", row, using=table)[0] for period in (true, false)]
    assert [each.status for each in found] == ["verified", "unsupported"]


def test_a_derived_figure_shows_its_working():
    citations = check("Gross profit of $772 million is 32% of revenue.", PROFIT, SALES)
    assert [traces(each) for each in citations] == [{"$772 million": "quoted", "32%": "772.0 / $2,412.5"}] * 2
    assert citations[0].model_dump()["traces"][0] == {
        "figure": "$772 million",
        "trace": "quoted",
        "from": citations[0].passage,
    }


def test_one_wrong_figure_is_named_and_spares_the_other_citations():
    sales, loan = check("Sales were $2.41 billion, and $251 million is drawn.", SALES, LOAN)
    assert traces(sales) == {"$2.41 billion": "quoted", "$251 million": "untraced"}
    assert (sales.status, sales.checked, sales.problems) == ("verified", "quote", ())
    assert (loan.status, loan.problems) == (
        "unsupported",
        ("$251 million is not in the quoted words, and does not follow from them.",),
    )


@pytest.mark.parametrize(
    ("quote", "claim", "problem"),
    [
        (SALES, "Sales were $2.41 million.", "the source has $2,412.5, in millions"),
        (LOSS, "Operating profit was $41.2 million.", "which is negative"),
        (SALES, "Sales were $2.01 billion in 2024.", 'under "2023"'),
        (PROFIT, "Revenue was $772 million.", 'row "Gross profit", not "Revenue"'),
        (SALES, "Sales fell 21.8%.", "a rise"),
    ],
)
def test_says_what_was_misread(quote, claim, problem):
    assert problem in " ".join(check(claim, quote)[0].problems)


@pytest.mark.parametrize(
    "claim",
    [
        "",
        "One point stands out, for three reasons, over 2 straight years.",
        "1. On March 9, 2023, the Q4 FY22 10-K (page 12, Note 7) named v2.3.1, COVID-19 and the S&P 500.",
        "Its top 10 customers use Python 3.12, per Item 1A and Section 4.2, lines 10-20.",
    ],
)
def test_what_is_no_figure_is_not_accused(claim):
    (citation,) = check(claim, SALES)
    assert (citation.status, citation.checked, citation.traces) == ("verified", "quote", ())


def test_a_number_that_the_document_uses_as_a_name_is_no_figure():
    text = "The 787 program is late. " * 6 + "Revenue was $5 million."
    assert not check("Late 787 deliveries hurt.", "Revenue was $5 million.", using=checker(text))[0].problems
    assert check("Late 789 deliveries hurt.", "Revenue was $5 million.", using=checker(text))[0].problems


def test_a_passage_of_format_1_has_no_cells_and_still_traces():
    stored = {"text": "(In thousands)\nRevenues $ 2,412,500 $ 2,010,400\n", "locator": "page 3", "page": 3}
    old = Checker([Source(id="S1", name="a.pdf", sha256="", passages=(Passage.model_validate(stored),))])
    quote = "Revenues $ 2,412,500"
    assert not check("Revenue rose 20% to $2.41 billion.", quote, using=old)[0].problems
    assert check("Revenue was $2.41 million.", quote, using=old)[0].problems


def test_a_struck_figure_in_a_cell_traces_nothing():
    terms = checker("<table><tr><th>Term<th>Days<tr><td>Payment<td><del>30</del>60</table>", "a.html")
    found = {days: terms.check(f"It is {days} days.", [Quote("", "S1", 1)])[0] for days in (60, 30, 3060)}
    assert [each.status for each in found.values()] == ["verified", "unsupported", "unsupported"]


def test_a_whole_passage_gives_the_working_of_the_rows_that_are_named():
    (citation,) = checker(ACCOUNTS).check("R&D is 13.7% of revenue.", [Quote("", "S1", 1)])
    assert traces(citation) == {"13.7%": "331.0 / $2,412.5"}


def test_calculations_build_on_each_other():
    steps = [Calculation("250/4", value=62.5), Calculation("62.5 * 12")]
    assert traces(check("A dozen cost $750.", BUYBACK, steps=steps)[0]) == {"$750": "62.5 * 12"}
    assert check("A dozen cost $750.", BUYBACK)[0].problems


@pytest.mark.parametrize(
    ("step", "problem"),
    [
        (Calculation("250/4", value=72.5), "is 62.5, not 72.5"),
        (Calculation("250/3.7"), "uses 3.7"),
        (Calculation("250/0"), "divides by zero"),
    ],
)
def test_faulty_calculations_are_named(step, problem):
    assert problem in check("", BUYBACK, steps=[step])[0].problems[0]


@pytest.mark.parametrize(
    ("last", "trace"),
    [
        (Calculation("772.0 - 331.0"), "772.0 - 331.0"),
        (Calculation("772.0 - 331", assumptions=(331,)), "assumed"),
    ],
)
def test_a_bound_takes_the_working_that_gives_it_exactly(last, trace):
    rows = [PROFIT] if last.assumptions else [PROFIT, RESEARCH]
    steps = [Calculation("772.0 / 2"), last]
    assert traces(check("We can spend up to $441.0 million.", *rows, steps=steps)[0]) == {
        "$441.0 million": trace
    }


def test_what_rests_on_an_assumption_is_assumed():
    step = Calculation("$250m * 17%", assumptions=("17%",))
    (citation,) = check("Tax at 17% takes $42.5 million.", BUYBACK, steps=[step])
    assert (citation.status, traces(citation)) == ("verified", {"17%": "assumed", "$42.5 million": "assumed"})


@pytest.mark.parametrize(
    ("expression", "trace"),
    [
        ("1 - 54.0 / 3.50 / 16.0", "1 - 54.0 / 3.50 / 16.0"),
        ("54.0 / 16.0", "untraced"),
        ("3.6", "untraced"),
        ("54.0 / 15.0", "untraced"),
        ("(30 + 2 * 3) / 1000", "untraced"),
        ("__import__('os')", "untraced"),
    ],
)
def test_an_auditor_clears_a_figure_only_from_cited_ones(expression, trace):
    accused = check("A 3.6% fall in EBITDA breaches the covenant.", DEBT)
    (citation,) = REPORT.redo(accused, [("3.6%", expression)])
    assert traces(citation) == {"3.6%": trace}
    assert (citation.status == "verified") == (trace != "untraced")


def test_an_auditor_may_name_an_assumption_and_overrule_a_doubt_but_no_false_quote():
    def supported(claim, quote, assumed=()):
        return REPORT.redo([each.but(reading="supports") for each in check(claim, quote)], (), assumed)[0]

    assert supported("A 33% cut would hurt.", DEBT).status == "unsupported"
    assert traces(supported("A 33% cut would hurt.", DEBT, ["33%"])) == {"33%": "assumed"}
    assert supported("Revenue was $772 million.", PROFIT).status == "verified"
    assert (
        supported("It owes $45.0 million.", DEBT.replace("54", "45"), ["$45.0 million"]).status == "altered"
    )


def test_a_verdict_is_traced_to_claims_and_then_to_sources_that_speak_of_the_same_thing():
    cited = check("Gross margin is 32.0%.", PROFIT, SALES)
    text = (
        'A **32.0%** margin is thin [S1: "up 99%"]. Capital expenditures of $312 million are 12.9% of revenue '
        "of $2.41 billion. Staff turnover is 8%. Research and development was $356 million in 2024."
    )
    placed = REPORT.trace_texts([text], cited)
    assert [(text[each.at : each.end], each.trace) for each in placed] == [
        ("32.0%", "derived"),
        ("$312 million", "quoted"),
        ("12.9%", "derived"),
        ("$2.41 billion", "quoted"),
        ("8%", "untraced"),
        ("$356 million", "untraced"),
    ]
    rejected = [each.but(reading="contradicts").settled() for each in cited]
    assert REPORT.trace_texts([text], rejected)[0].trace == "untraced"


@pytest.mark.parametrize(
    ("expression", "label", "true", "false"),
    [
        ("772.0 / 2412.5 * 100", "", "32%", "32 days"),
        ("100 * 772.0 / 2412.5", "Margin for the year", "32%", "32 years"),
        ("600.0 - 215.0", "", "$385 million", "385%"),
        ("2412.5 / 772.0", "Sales to profit (x)", "3.1x", "3.1 months"),
        ("215.0 / 2412.5 * 365", "Debt, in days of sales", "33 days", "33 GB"),
    ],
)
def test_a_working_is_of_its_figures_own_kind(expression, label, true, false):
    cited, steps = check("", PROFIT, SALES, LOAN), [Calculation(expression, label)]
    found = [REPORT.trace_texts([f"It is {figure}."], cited, steps)[0].trace for figure in (true, false)]
    assert found == ["derived", "untraced"]


@pytest.mark.parametrize(
    ("rows", "unit", "trace"),
    [
        (["| Interest expense | 14 | 38 |"], "(In millions)", "untraced"),
        (["| Sales | $900 | $800 |", "| Interest expense | $14 | $38 |"], "Costs", "untraced"),
        (["| Sales | 100% | 100% |", "| Interest expense | 14 | 38 |"], "(In millions)", "quoted"),
        (["| Interest expense (% of sales) | 14 | 38 |"], "(In millions)", "quoted"),
        (["| Interest expense rate | 14 | 38 |"], "(In millions)", "quoted"),
        (["| Interest expense | 14 | 38 |"], "Ratios", "quoted"),
    ],
)
def test_a_verdicts_percentage_is_not_traced_to_an_amount(rows, unit, trace):
    assert table(*rows, unit=unit).trace_texts(["Interest expense was 14%."])[0].trace == trace


@pytest.mark.parametrize(
    ("given", "trace"),
    [
        ("Up to $55m", "assumed"),
        ("0.055 billion", "assumed"),
        ("In 55 months", "untraced"),
        ("55%", "untraced"),
    ],
)
def test_a_figure_is_the_users_own_only_with_its_size_and_kind(given, trace):
    [figure] = Checker([]).trace_texts(["For 2 reasons, pay $55 million."], given=[given, "We have 2 bids."])
    assert figure.trace == trace


@pytest.mark.parametrize(
    "citation", ['(S1.2: "up 99%")', '[S1.2, page 3: "up 99%"]', '[S1.1; S1.2: "up 99%"]', "[S1: `x = 99`]"]
)
def test_a_quotes_figures_are_not_the_verdicts_own(citation):
    assert [each.figure for each in REPORT.trace_texts([f"It rose 77% {citation}."])] == ["77%"]


def test_the_day_of_a_wrapped_date_is_no_figure():
    assert [each.text for each in figures_in("As of June\n30, 2023, and in May\n45 staff left")] == ["45"]


def test_a_verdicts_figure_is_quoted_before_it_is_worked_out():
    steps = [Calculation("2412.5 / 772.0 * 30.4", assumptions=(30.4,))]
    text = "A restore took 95 minutes. It is 95 minutes."
    placed = REPORT.trace_texts([text], check("", PROFIT, SALES), steps)
    assert [each.trace for each in placed] == ["quoted", "assumed"]


@pytest.mark.parametrize(
    "form",
    [
        "\x1b[1;31m${} million\x1b(B\x1b[0m",
        "\x1b]8;;http://a.test/15%\x1b\\${} million\x1b]8;;\x1b\\",
        "$\u200b{} mil\xadlion",
        "${}\u202fmillion",
        "${}\u2011million",
        "${}&nbsp;million",
        "_${} million_",
        "**${}** million",
        "<b>${}</b> million",
        "[${} million](https://a.test/2,345)",
        "${} million (https://a.test/up-15%)",
    ],
)
def test_typography_neither_adds_a_figure_nor_hides_one(form):
    assert check(f"It cost {form.format('250.0')}.", BUYBACK)[0].problems == ()
    assert check(f"It cost {form.format('350.0')}.", BUYBACK)[0].problems


@pytest.mark.parametrize(
    "padding", ["It cost $250 million. " * MAX_FIGURES, "All is well. " * 2000], ids=range(2)
)
def test_a_figure_past_the_limit_is_not_vouched_for(padding):
    assert "only the first" in check(f"{padding}Sales were $9 billion.", BUYBACK)[0].problems[0]


@given(st.integers(1, 10**9), st.sampled_from([("", 1), ("k", 1e3), (" million", 1e6)]), st.booleans())
def test_an_amount_reads_back_in_either_convention(cents, scale, european):
    written = f"{cents / 100:,.2f}".translate(str.maketrans(",.", ".,") if european else {})
    [figure] = find_figures(f"It cost €{written}{scale[0]} in all.")
    assert (figure.value, figure.currency) == (pytest.approx(cents / 100 * scale[1]), "€")


PIECES = "0 1 2.5 1,234 2023 2024 $ £ % ( ) - | \n . , m bn to rose fell loss İ ſ K 億 ٣ ² 1e99 0x0 { } * ten"
texts = st.text(max_size=60) | st.builds(
    str.join, st.sampled_from(["", " "]), st.lists(st.sampled_from(PIECES.split(" ")), max_size=25)
)


@given(texts, texts)
def test_no_text_raises_and_a_verdict_keeps_its_offsets(claim, other):
    passage = Passage(text=f"Some words {other}", place=Label("all"))
    any_text = Checker([Source(id="S1", name="a.txt", sha256="", passages=(passage,))])
    cited = any_text.check(claim, [Quote("", "S1", 1)], [Calculation("1", value=other, assumptions=(other,))])
    any_text.redo(cited, [(claim, other)], [other])
    for each in any_text.trace_texts([claim], cited):
        assert each.line in claim and 0 <= each.at < len(each.line) and each.at < each.end
    assert all(claim[each.start : each.end] == each.text for each in figures_in(claim))


def table(*rows: str, head: str = "| | 2022 | 2021 |", unit: str = "(In millions)") -> Checker:
    return checker("\n".join((unit, "", head, "|---" * (head.count("|") - 1) + "|", *rows)))


@pytest.mark.parametrize(
    ("label", "status"),
    [
        ("Gain on Japanese yen-denominated debt", "verified"),
        ("Gain on €500 million notes", "verified"),
        ("Euro", "verified"),
        ("Gain (in yen)", "unsupported"),
        ("Gain, EUR m", "unsupported"),
    ],
)
def test_a_currency_is_a_cells_own_only_where_it_is_given_as_a_unit(label, status):
    row = f"| {label} | 191 | 180 |"
    assert check("The gain was $191 million.", row, using=table(row))[0].status == status


@pytest.mark.parametrize(("unit", "status"), [("Gains", "verified"), ("(In thousands)", "unsupported")])
def test_a_working_that_is_a_cited_figure_settles_only_an_inferred_scale(unit, status):
    row = "| Gain | 1,915 | 1,800 |"
    using = checker(
        f"Staff are counted in thousands.\n\n# Next\n\n{unit}\n\n| | 2022 | 2021 |\n|-|-|-|\n{row}"
    )
    cited = check("The gain was $1,915 million.", row, using=using)
    assert cited[0].status == "unsupported"
    assert using.redo(cited, [("$1,915 million", "1915")])[0].status == status


@pytest.mark.parametrize(
    ("cell", "figure"), [("(8)%", "8%"), ("(8)", "$8 million"), ("- 3", "-3"), ("14471", "14 , 471")]
)
def test_a_cell_is_quoted_however_it_is_set(cell, figure):
    row = f"| Result | {cell} | 49 |"
    (cited,) = check(f"The result moved {figure}.", row, using=table(row))
    assert [each.trace for each in cited.traces] == ["quoted"]


def test_a_rate_and_an_amount_of_another_column_are_not_combined():
    rows = ("| Glass | 340 | 41 |", "| Share | 49% | |")
    assert traces(check("It is 8%.", *rows, using=table(*rows))[0]) == {"8%": "untraced"}


def test_no_working_is_guessed_where_chance_would_give_one():
    (cited, *_) = check("Each dollar yielded about 16 cents.", SALES, PROFIT, RESEARCH, CAPEX)
    assert traces(cited) == {"16 cents": "untraced"}


def test_an_auditors_working_replaces_a_guessed_one():
    cited = check("Gross margin was 32%.", SALES, PROFIT)
    assert cited[0].traces[0].trace == "derived"
    redone = REPORT.redo(cited, [("32%", "772.0 / 2412.5 * 100")])
    assert traces(redone[0]) == {"32%": "772.0 / 2412.5 * 100"}


def test_a_doubt_goes_with_the_guess_that_raised_it():
    cited = check("Sales fell 21.8%.", SALES)
    assert cited[0].doubts and not REPORT.redo(cited, [("21.8%", "2010.4 / 1650.0 - 1")])[0].doubts


@pytest.mark.parametrize(
    ("quote", "status"),
    [
        ("Costs | $9,683 | 410", "verified"),
        ("Costs | €9,683 | 410", "altered"),
        ("Costs | 9,683 | $410", "altered"),
    ],
)
def test_a_quote_may_add_the_currency_of_its_column(quote, status):
    using = table("| Sales | $14,189 | 500 |", "| Costs | 9,683 | 410 |", head="| | Amount | Staff |")
    assert check("", quote, using=using)[0].status == status
