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
