import csv
from decimal import Decimal

import pytest

from tests.reports.sample import DATA_ROOM


def rows(name):
    _, *lines = csv.reader((DATA_ROOM / name).read_text().splitlines())
    return {line[0]: [Decimal(cell) for cell in line[1:4]] for line in lines}


@pytest.mark.parametrize(
    ("total", "start", "less"),
    [
        ("Adjusted EBITDA", "Gross profit", ["Operating expenses"]),
        ("Reported EBITDA", "Adjusted EBITDA", ["One-time depot start-up costs"]),
        ("Operating cash flow", "Reported EBITDA", ["Interest paid", "Tax paid", "Increase in receivables"]),
        ("Free cash flow", "Operating cash flow", ["Capital expenditure"]),
    ],
)
def test_the_financials_add_up(total, start, less):
    books = rows("financials.csv")
    assert books[total] == [books[start][year] - sum(books[name][year] for name in less) for year in range(3)]


def test_balances_and_customers_agree_with_the_financials():
    books, customers = rows("financials.csv"), rows("customers.csv")
    for year in (1, 2):
        assert books["Net debt"][year - 1] - books["Free cash flow"][year] == books["Net debt"][year]
        assert (
            books["Receivables"][year - 1] + books["Increase in receivables"][year]
            == books["Receivables"][year]
        )
    total = customers.pop("Total")
    assert total == [sum(column) for column in zip(*customers.values(), strict=True)]
    assert total == [*books["Revenue"][1:], books["Receivables"][2]]
