from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from rebut.reports.escaping import bullets, inline, quoted, table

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
    cells = table(["A", "B"], [[text, text]])
    report = f"## T {inline(text)} {inline(text)}\n\n{cells}\n\n{quoted(text)}\n\n## Next"
    html = MarkdownIt("commonmark").enable("table").render(report)
    assert "<script" not in html and "<img" not in html
    assert html.endswith("</blockquote>\n<h2>Next</h2>\n")


def test_code_keeps_its_angle_brackets():
    assert (
        quoted("Use `Vec<T>`, not <b>.\n```\nif a<b: pass\n```")
        == "> Use `Vec<T>`, not &lt;b>.\n> ```\n> if a<b: pass\n> ```"
    )


def test_a_name_in_backticks_is_code_in_a_list_and_in_a_cell():
    said = "`a_b[*] | <c>` or ` *d* | e"
    html = MarkdownIt("commonmark").enable("table").render(f"{bullets([said])}\n\n{table(['H'], [[said]])}")
    shown = "<code>a_b[*] | &lt;c&gt;</code> or ` *d* | e"
    assert f"<li>{shown}</li>" in html and f"<td>{shown}</td>" in html
