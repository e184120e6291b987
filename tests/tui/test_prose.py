import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.tui.live.prose import Prose

PIECES = [
    "# Title",
    "Some **bold** words",
    "- item",
    "  - inner",
    "1. first",
    "```",
    "> said",
    "| a | b |",
    "|---|---|",
    "---",
    "",
]


@given(st.lists(st.sampled_from(PIECES), max_size=10), st.integers(1, 9), st.sampled_from([1, 30]))
def test_streamed_markdown_ends_as_if_it_had_come_whole(lines, step, width):
    text = "\n".join(lines)
    whole, streamed = Prose(), Prose()
    whole.write(text)
    for start in range(0, len(text), step):
        streamed.write(text[start : start + step])
    assert [line.text for line in streamed.lines(width)] == [line.text for line in whole.lines(width)]


def test_long_lists_and_code_keep_their_numbers_and_empty_lines():
    prose = Prose()
    code = ["" if number % 4 == 0 else f"step({number})" for number in range(1, 40)]
    prose.write("3. three\n3. four\n\n3. five\n\n```python\n" + "\n".join(code) + "\n```\nEnd")
    shown = [line.text.strip() for line in prose.lines(30)]
    assert shown == ["3 three", "4 four", "5 five", "", *code, "", "End"]


def test_numbers_line_up_new_lines_stay_and_a_narrow_table_loses_nothing():
    prose = Prose()
    prose.write("8. x\n9. x\n10. x\n\nAnswer: B\nSure: yes\n\n| a | b |\n|---|---|\n| " + "q" * 50 + " | z |")
    shown = [line.text.rstrip() for line in prose.lines(20)]
    assert shown[:6] == ["  8 x", "  9 x", " 10 x", "", "Answer: B", "Sure: yes"]
    assert "".join(shown).count("q") == 50


@pytest.mark.parametrize(("opening", "line"), [("", "- risk {}\n"), ("```python\n", "step({})\n")])
def test_more_text_does_not_draw_a_long_list_or_program_again(opening, line):
    prose = Prose()
    prose.write(opening + "".join(map(line.format, range(100))))
    before = prose.lines(30)
    prose.write(line.format(100))
    kept = sum(old is new for old, new in zip(before, prose.lines(30), strict=False))
    assert kept > 85


@pytest.mark.parametrize(
    "nested",
    ["> " * 30 + "Deepest", "".join("  " * n + "- x\n" for n in range(12)) + "  " * 12 + "- Deepest"],
)
def test_deep_nesting_loses_no_words(nested):
    prose = Prose()
    prose.write(f"{nested}\n\nConclusion")
    shown = " ".join(line.text for line in prose.lines(36))
    assert "Deepest" in shown and "Conclusion" in shown
