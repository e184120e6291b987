"""The HTML report: one file that runs no script and makes no request."""

import re
from base64 import b64encode
from collections.abc import Iterator
from functools import cache, partial
from hashlib import sha256
from importlib.resources import files
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from rebut.core.citation import Trace
from rebut.core.findings import origin_of
from rebut.core.printed import CODE_SPAN, one_line, printable
from rebut.core.record import Record
from rebut.core.sections import Claims, Section
from rebut.reports import citations, document, wording
from rebut.reports.marks import Mark, Marked, drawn, unmarked
from rebut.reports.memo import memo_and_appendix
from rebut.reports.passages import marked_passage, passage_with

_WEB_ADDRESS = re.compile(r"https?://", re.IGNORECASE)


def render_html(record: Record) -> str:
    lead, body = memo_and_appendix(record)
    anchors = {section.id: section.id for section in (*lead, *body)}
    for block in (block for section in (*lead, *body) for block in section.blocks):
        if isinstance(block, Claims):
            anchors |= {claim.id: f"item-{claim.id}" for claim in block.claims if claim.id}
    return render_page(
        "page",
        record=record,
        run=record.run,
        lead=lead,
        body=body,
        anchors=anchors,
        passage_with=partial(passage_with, sources=record.journal.sources),
        passage_of=partial(marked_passage, sources=record.journal.sources),
    )


def _rows(sections: list[Section]) -> Iterator[tuple[bool, Iterator[Section]]]:
    """Neighbouring sections, grouped by whether they stand side by side."""
    return groupby(sections, lambda section: section.look in ("alert", "half"))


def render_page(template: str, **values: object) -> str:
    styles = files("rebut.reports").joinpath("templates", "report.css").read_text(encoding="utf-8")
    digest = b64encode(sha256(styles.encode()).digest()).decode()
    return (
        _environment()
        .get_template(f"{template}.html")
        .render(values, styles=Markup(styles), styles_hash=digest)
    )


def load_templates() -> None:
    for name in _environment().list_templates(extensions=["html"]):
        _environment().get_template(name)


def prose(text: str) -> Markup:
    """A speaker's Markdown, which gets no raw HTML, no image and no place in the page's outline."""
    parser, marks = _parser(), list[tuple[str, Mark]]()
    # A mark goes through the parser as a stand-in made from the text's own hash, which the text cannot contain.
    secret = sha256(printable(text).encode()).hexdigest()[:16]

    def stand_in(words: str, mark: Mark) -> str:
        markup = max(map(words.rfind, "*_")) + 1  # the parser must see the end of **$9** million
        marks.append((words[markup:], mark))
        return f"{unmarked(words[:markup])}⟦{secret}{len(marks) - 1}⟧"

    def restored(found: re.Match[str]) -> str:
        if found[1]:
            return _mark(*marks[int(found[1])])
        return re.sub(f"⟦{secret}(\\d+)⟧", lambda inner: _text(marks[int(inner[1])][0]), found[0])

    tokens = parser.parse(printable(drawn(text, unmarked, stand_in)))
    for token in tokens:
        token.attrs.pop("style", None)  # a table's alignment, which the page's policy forbids
        if token.type.startswith("heading_"):
            token.tag = "p"
            token.attrs = {"class": "lead-in"} if token.nesting > 0 else {}
    page = parser.renderer.render(tokens, parser.options, {})
    return Markup(re.sub(f"<[^>]*>|⟦{secret}(\\d+)⟧", restored, page))


def _text(text: str) -> str:
    return str(escape(printable(unmarked(text))))


def _with_code(text: str) -> Markup:
    """Plain text, but for the `code` that models put in backticks."""
    return Markup(drawn(text, lambda plain: CODE_SPAN.sub(r"<code>\1</code>", _text(plain)), _mark))


def _mark(words: str, mark: Mark) -> str:
    if not (figure := mark.figure):
        return f' <b class="flag warning">{_text(mark.note)}</b>'
    if mark.note:
        return f'<span class="unsourced">{_text(words)}</span> <span class="flag">{_text(mark.note)}</span>'
    return (
        f'<a class="traced" href="#{_anchor(figure)}" title="{_text(origin_of(figure))}">{_text(words)}</a>'
    )


def _anchor(figure: Trace) -> str:
    return "figure-" + sha256(ascii((figure.figure, figure.trace, figure.from_)).encode()).hexdigest()[:10]


def _digits(figure: str) -> str:
    """What to pick out in its passage, which may give the unit elsewhere."""
    return found[0] if (found := re.search(r"\d(?:[\d.,]*\d)?", figure)) else figure


class _WebLinksOnly(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_WEB_ADDRESS.match(url))


@cache
def _parser() -> MarkdownIt:
    parser = _WebLinksOnly("commonmark", {"html": False, "breaks": True})
    return parser.enable(["table", "strikethrough"]).disable("image")


def _printable(value: object) -> object:
    if isinstance(value, Marked):
        return Markup(drawn(value, _text, _mark))
    return printable(value) if type(value) is str else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("rebut.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(prose=prose, rows=_rows, anchor=_anchor, origin=origin_of, digits=_digits)
    environment.filters["with_code"] = _with_code
    environment.tests["web_address"] = _WEB_ADDRESS.match
    environment.globals.update(citations=citations, document=document, wording=wording, one_line=one_line)
    return environment
