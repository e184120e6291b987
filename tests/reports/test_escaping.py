from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from rebut.reports.escaping import inline, quoted

PIECES = [
    "<script>",
    "<img src=x>",
    "![a](http://x)",
    "`",
    "``",
    "```",
    "\n",
    "\r",
    "\\",
    " ",
    "    ",
    "# h",
    "[a]: b",
    "|",
    "a",
]
hostile = st.lists(st.sampled_from(PIECES), min_size=1, max_size=14).map("".join)


@given(hostile)
def test_foreign_text_makes_no_html_and_stays_in_its_quote(text):
    html = MarkdownIt("commonmark").render(f"## T {inline(text)}\n\n{quoted(text)}\n\n## Next")
    assert "<script" not in html and "<img" not in html
    assert html.endswith("</blockquote>\n<h2>Next</h2>\n")


def test_code_keeps_its_angle_brackets():
    assert (
        quoted("Use `Vec<T>`, not <b>.\n```\nif a<b: pass\n```")
        == "> Use `Vec<T>`, not &lt;b>.\n> ```\n> if a<b: pass\n> ```"
    )
