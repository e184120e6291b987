"""Text that no reader of the file would see is left out, and named."""

import pytest

from rebut.corpus.readers import Settings, read_document
from tests.support.documents import xlsx


def fill(book):
    sheet = book.add_worksheet()
    sheet.write("A1", "Shown")
    sheet.write("B1", "Secret", book.add_format({"font_size": 1}))


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.xlsx", xlsx(fill)),
        ("a.md", b"<div hidden>\n\n# Secret\n\n<div>a</div>\n\n```\nSecret\n```\n</div>\n\nShown\n"),
        ("a.md", b'Shown <span style="display: none">Secret</span>.'),
        ("a.md", b'Shown <span style="color:white">Secret</span> <b style="font-size:0">Secret</b>.'),
    ],
    ids=["one point", "hidden", "not displayed", "invisible"],
)
@pytest.mark.parametrize("asked", [False, True])
def test_it_is_sent_only_when_asked_for(name, data, asked):
    reading = read_document(name, data, Settings(include_hidden=asked))
    text = "".join(f"{each.locator} {each.context} {each.text}" for each in reading.passages)
    assert "Shown" in text and ("Secret" in text, bool(reading.hidden)) == (asked, not asked)


@pytest.mark.parametrize(
    "text",
    [
        "`<b hidden>Shown</b>`",
        "```\n<b hidden>Shown</b>\n```",
        '<b title="is hidden">Shown</b>',
        '<div style="background:navy"><b style="color:white">Shown</b></div>',
    ],
)
def test_markdown_that_only_tells_of_hiding_is_kept(text):
    assert read_document("a.md", text.encode(), Settings()).passages[0].text.strip() == text
