import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.corpus.readers.rows import convert_all, json_rows, table_rows
from rebut.system.errors import UsageError
from rebut.system.text import read_text

VALUES = st.recursive(
    st.none() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=4,
)
RECORDS = st.lists(st.dictionaries(st.text(max_size=4), VALUES, max_size=3), min_size=1, max_size=4)
CELLS = st.text('ab1 é,;|\t"\n', min_size=1, max_size=8).filter(lambda cell: cell == cell.strip())


def questions(text):
    return list(table_rows(text, lambda names: "question" in names))


@given(RECORDS, st.booleans())
def test_records_come_back_with_their_lines(records, escaped):
    lines = [json.dumps(record, ensure_ascii=escaped) for record in records]
    expected = [(2 * index + 2, record) for index, record in enumerate(records)]
    assert list(json_rows("\n\ufeff" + "\n \n".join(lines))) == expected
    assert list(json_rows("[\n" + "\n,\n".join(lines) + "\n]\n")) == expected


@given(RECORDS)
def test_an_item_of_an_indented_list_has_the_line_of_its_brace(records):
    text = json.dumps(records, indent=1)
    starts = [number for number, line in enumerate(text.split("\n"), 1) if line.startswith(" {")]
    assert list(json_rows(text)) == list(zip(starts, records, strict=True))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('  {"a": }', "column 9"),
        ("7", "not a JSON object"),
        ('{"a": NaN}', "out of range"),
        ('{"a": 1e999}', "out of range"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=range(5),
)
def test_a_bad_line_spoils_no_other(line, cause):
    (first, error), second = json_rows(f"{line}\n{{}}")
    assert (first, second) == (1, (2, {}))
    assert cause in str(error)


def test_a_broken_list_has_one_fault():
    ((line, error),) = json_rows('[\n {\n  "a": 1\n }\n {"a": 2}\n]')
    assert line == 5 and "not JSON" in str(error)


def test_half_an_emoji_is_replaced():
    assert list(json_rows(r'{"a": "\ud83d\ude00 cut \ud83d"}')) == [(1, {"a": "😀 cut ?"})]


@given(st.text('[]{}",:; \n\t1aesp=') | st.text())
def test_any_text_gives_rows_or_errors_on_its_own_lines(text):
    for line, row in (*json_rows(text), *table_rows(text, any)):
        assert 1 <= line <= text.count("\n") + 1
        assert isinstance(row, dict | UsageError)


@given(st.lists(st.tuples(CELLS, CELLS), max_size=4), st.sampled_from(",;\t|"))
def test_a_table_comes_back_with_any_separator(rows, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator, lineterminator="\n").writerows([("Question", "ANSWER"), *rows])
    assert [row for _, row in questions(file.getvalue())] == [{"Question": q, "ANSWER": a} for q, a in rows]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_titles_and_empty_rows_are_passed_over(tmp_path, encoding):
    path = tmp_path / "mes questions é.csv"
    text = 'sep=;\r\nQuiz;\r\n;\r\n Question ;Answer;\r\n"Café\r\nau lait?";1,5\r\n;\r\nTea?\r\n'
    path.write_bytes(text.encode(encoding))
    assert questions(read_text(path, "questions")) == [
        (5, {"Question": "Café\nau lait?", "Answer": "1,5"}),
        (8, {"Question": "Tea?"}),
    ]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("question,answer\nOne, or two?,2", 2, "3 fields"),
        ('question,answer\n"Open,2\nNext,3', 2, "quotation marks"),
        ("question,answer,Answer\nOne?,1,2", 1, "headed 'answer'"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(text, line, cause):
    ((number, error),) = questions(text)
    assert number == line and cause in str(error)


def test_faults_are_listed_together():
    assert convert_all(json_rows('{"id": 1}\n{}\n{}'), lambda line, row: line, "jobs") == [1, 2, 3]
    with pytest.raises(UsageError) as caught:
        convert_all(json_rows('{"id": 1}\n{"id": "1"}\n' + "x\n" * 22), lambda line, row: row, "jobs")
    faults = str(caught.value).split("\n")
    assert faults[0] == "jobs, line 2: The id '1' is already on line 1."
    assert faults[20:] == ["And 3 more bad lines."]
