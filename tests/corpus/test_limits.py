"""Each limit admits a file that is at it, and refuses the next size with its name."""

import json

import docx
import pptx
import pytest
import xlwt

from rebut.corpus.readers import Unreadable, limits, read
from rebut.corpus.readers.office.package import Package
from rebut.corpus.readers.plain import markdown
from rebut.system.errors import UsageError
from tests.support.documents import ods, pdf, saved, xlsx, zipped
from tests.support.repository import commit, gathered, git, write


def deck(slides, words="Plan"):
    made = pptx.Presentation()
    for _ in range(slides):
        made.slides.add_slide(made.slide_layouts[5]).shapes.title.text = words
    return saved(made)


def word(paragraphs):
    made = docx.Document()
    for _ in range(paragraphs):
        made.add_paragraph("Plan")
    return saved(made)


def sheets(count):
    return xlsx(lambda book: [book.add_worksheet().write("B2", 1) for _ in range(count)])


def old_sheet(rows):
    book = xlwt.Workbook()
    book.add_sheet("Old").write(rows - 1, 1, 1)
    return saved(book)


def open_sheet(rows):
    return ods(f'<t:table-row t:number-rows-repeated="{rows}"><t:table-cell o:value="1"/></t:table-row>')


def small_tables(count):
    def fill(book):
        sheet = book.add_worksheet()
        for top in range(0, 3 * count, 3):
            sheet.write_row(top, 0, ["a", "b"])
            sheet.write_row(top + 1, 0, [1, 2])

    return xlsx(fill)


@pytest.mark.parametrize(
    ("name", "make", "limit", "value", "words"),
    [
        ("a.pdf", lambda n: pdf(*["Plan"] * n), "MAX_PAGES", 3, "3 pages"),
        ("a.pptx", deck, "MAX_PAGES", 3, "3 slides"),
        ("a.csv", lambda n: b"a,b\n" * n, "MAX_CELLS", 6, "6 cells"),
        ("a.html", lambda n: b"<table>" + b"<tr><td>a<td>b" * n, "MAX_CELLS", 6, "6 cells"),
        (
            "a.html",
            lambda n: b"<table><tr>" + b"<td rowspan=0>a" * 3 + b"<tr>" * (n - 1),
            "MAX_CELLS",
            9,
            "9 cells",
        ),
        ("a.xlsx", sheets, "MAX_WORKBOOK_CELLS", 12, "12 cells"),
        ("a.xls", old_sheet, "MAX_WORKBOOK_CELLS", 6, "6 cells"),
        ("a.ods", open_sheet, "MAX_WORKBOOK_CELLS", 3, "3 cells"),
        ("a.csv", lambda n: b"a\n" * n, "MAX_ROWS", 3, "3 rows"),
        ("a.xlsx", sheets, "MAX_ROWS", 6, "6 rows"),
        ("a.jsonl", lambda n: b"1\n" * n, "MAX_ROWS", 3, "3 lines"),
        ("a.json", lambda n: json.dumps(['",[{'] * n).encode(), "MAX_VALUES", 3, "3 JSON values"),
        ("a.jsonl", lambda n: b'{"a": 1, "b": 2}\n' * n, "MAX_VALUES", 6, "6 JSON values"),
        ("a.html", lambda n: b"<p>a</p>" * n, "MAX_HTML_TAGS", 3, "3 HTML tags"),
        ("a.csv", lambda n: b"a,b\n1,2\n\n" * n, "MAX_PASSAGES", 3, "3 tables and passages"),
        ("a.xlsx", small_tables, "MAX_PASSAGES", 3, "3 tables and passages"),
        ("a.pptx", deck, "MAX_PASSAGES", 3, "3 tables and passages"),
        ("a.pptx", lambda n: deck(n, "収" * 333), "MAX_TEXT", 3000, "0.003 MB of text"),
        ("a.xls", lambda n: b"a\tb\n" * 250 * n, "MAX_PLAIN", 3000, "0.003 MB"),
    ],
)
def test_a_reader_keeps_its_limit(monkeypatch, name, make, limit, value, words):
    monkeypatch.setattr(limits, limit, value)
    assert read(name, make(3))
    with pytest.raises(Unreadable, match=f"over the limit of {words}\\. .*pass the part"):
        read(name, make(4))


@pytest.mark.parametrize(
    ("name", "small", "large", "limit", "value"),
    [
        ("a.docx", lambda: word(1), lambda: word(2000), "MAX_TREE_TAGS", 25_000),
        ("a.pptx", lambda: deck(1), lambda: deck(90), "MAX_DECK_TAGS", 3000),
        ("a.xlsx", lambda: sheets(1), lambda: sheets(30), "MAX_WORKBOOK_TAGS", 1000),
    ],
)
def test_tags_count_across_an_office_files_parts(monkeypatch, name, small, large, limit, value):
    monkeypatch.setattr(limits, limit, value)
    assert read(name, small())
    with pytest.raises(Unreadable, match=f"{value:,} XML tags and attributes"):
        read(name, large())


def test_only_the_row_in_hand_counts_as_held(monkeypatch):
    monkeypatch.setattr(limits, "MAX_TREE_TAGS", 30_000)
    cells = '<c r=""/>' * 100
    parts = {"tall": f"<s>{f'<row>{cells}</row>' * 200}</s>", "wide": f"<s><row>{cells * 200}</row></s>"}
    package = Package(zipped(parts), limits.MAX_WORKBOOK_TAGS)
    assert [len(row) for row in package.stream("tall", "row")] == [100] * 200
    for too_much in (lambda: list(package.stream("wide", "row")), lambda: package.xml("tall")):
        with pytest.raises(Unreadable, match="30,000 XML tags"):
            too_much()


def test_unpacked_size_counts_all_but_pictures(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED", limits.MB)
    book = sheets(1)
    assert read("a.xlsx", zipped({"xl/media/a.bmp": bytes(2 * limits.MB)}, book)) == read("a.xlsx", book)
    with pytest.raises(Unreadable, match="1 MB when unpacked"):
        read("a.xlsx", zipped({"xl/sharedStrings.xml": bytes(2 * limits.MB)}, book))


@pytest.mark.parametrize(("limit", "value"), [("_MOST_LINES", 3), ("_MOST_TOKENS", 9)])
def test_markdown_with_too_many_parts_is_plain_text(monkeypatch, limit, value):
    monkeypatch.setattr(markdown, limit, value)
    assert read("a.md", b"# A\n" * 3)[0].locator == "lines 1-3 (A)"
    assert read("a.md", b"# A\n" * 4)[0].locator == "lines 1-4"
    assert read("a.md", b"# A\n" * 4 + b"<b hidden>Secret</b>")[0].text == "# A\n" * 4


def test_a_files_size_limit_depends_on_its_kind(tmp_path, monkeypatch):
    for name, value in {"PLAIN": 2000, "DOCUMENT": 3000}.items():
        monkeypatch.setattr(limits, f"MAX_{name}", value)
    for name, content, size in (("a.htm", b"<p>a", 2000), ("a.pdf", pdf("a"), 3000)):
        write(tmp_path, {name: content.ljust(size), f"over-{name}": content.ljust(size + 1)})
    texts, skipped = gathered(tmp_path, context=["."])
    assert list(texts) == ["a.htm", "a.pdf"]
    assert skipped == {"over-a.htm": "over the limit of 0.002 MB", "over-a.pdf": "over the limit of 0.003 MB"}
    with pytest.raises(UsageError, match=r"stdin: it is over the limit of 0\.002 MB"):
        gathered(tmp_path, inline={"stdin": b"a" * 2001})


def test_what_passes_the_count_of_files_is_listed(tmp_path, monkeypatch):
    monkeypatch.setattr("rebut.corpus.gather.MAX_FILES", 2)
    write(tmp_path, dict.fromkeys(["a/1", "a/2", "a/3", "b/1"], "words"))
    texts, skipped = gathered(tmp_path, context=["a", "b"])
    assert (list(texts), skipped) == (
        ["a/1", "a/2"],
        dict.fromkeys(["a/3", "b/1"], "past the limit of 2 files for all inputs"),
    )


def test_a_diff_has_a_limit_of_size_and_one_of_files(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PLAIN", 2000)
    monkeypatch.setattr("rebut.corpus.diff.MAX_CHANGES", 2)
    git(tmp_path, "init", "-q")
    commit(tmp_path, dict.fromkeys("abc", "old\n"))
    write(tmp_path, dict.fromkeys("ab", "new\n"))
    assert list(gathered(tmp_path, diff="")[0]) == ["git diff HEAD", "a", "b"]
    write(tmp_path, {"c": "new\n"})
    with pytest.raises(UsageError, match=r"over the limit of 2 files\. Choose a narrower range"):
        gathered(tmp_path, diff="")
    write(tmp_path, {"c": "new\n" * 100_000})
    with pytest.raises(UsageError, match=r"over the limit of 0\.002 MB\. Choose a narrower range"):
        gathered(tmp_path, diff="")


def test_a_committed_file_over_its_limit_spoils_no_later_one(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CODE", 1000)
    git(tmp_path, "init", "-q")
    commit(tmp_path, {"a": "long\n" * 300, "b": "short\n"})
    texts, skipped = gathered(tmp_path, diff="HEAD^!")
    assert texts["b"] == "short\n"
    assert skipped == {"a": "over the limit of 0.001 MB"}
