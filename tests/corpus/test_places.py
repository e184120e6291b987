import json

import pytest

from rebut.core.masking import mask_passages
from rebut.core.places import Cells, JsonPaths, Label, Lines, Numbered
from rebut.core.source import Passage
from rebut.corpus.readers import read

PLACES = {
    "page 7": Numbered("page", 7),
    "slide 3": Numbered("slide", 3),
    "paragraph 2": Numbered("paragraph", 2, 2),
    "paragraphs 2-5": Numbered("paragraph", 2, 5),
    "line 4": Lines(4, 4),
    "lines 4-9 (Risks)": Lines(4, 9, "Risks"),
    "Income!A5:AB12": Cells("Income", (5, 0), (12, 27)),
    "'Bob''s plan'!B7": Cells("Bob's plan", (7, 1), (7, 1)),
    "$": JsonPaths("", ""),
    "$[0] to $[1].price": JsonPaths("[0]", "[1].price"),
    "$.plans": JsonPaths("plans", "plans"),
    "Risks": Label("Risks", "section"),
    "footnotes": Label("footnotes"),
}
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


@pytest.mark.parametrize("locator", PLACES)
def test_a_stored_place_gives_the_locator_and_the_page(locator):
    stored = Passage(text="Words.", place=PLACES[locator]).model_dump_json()
    passage = Passage.model_validate_json(stored)
    assert passage.place == PLACES[locator] == Passage.model_validate(json.loads(stored)).place
    assert (passage.locator, passage.page) == (locator, 7 if locator == "page 7" else None)


@pytest.mark.parametrize("locator", PLACES)
def test_a_passage_of_format_1_reads_the_same(locator):
    page = 7 if locator == "page 7" else None
    passage = Passage.model_validate_json(json.dumps({"text": "Words.", "locator": locator, "page": page}))
    assert (passage.locator, passage.page) == (locator, page)


def test_a_heading_is_not_taken_for_a_line_number():
    passages = read("a.html", f"<h1>line 40 is down</h1><p>Use {TOKEN}</p>".encode())
    assert mask_passages(passages, "a.html").places == ["line 40 is down"]


@pytest.mark.parametrize(("name", "form"), [("a.md", "# {}\n\nText.\n"), ("a.html", "<h1>{}</h1><p>Text.")])
def test_a_heading_that_is_cut_inside_a_secret_shows_none_of_it(name, form):
    passages = read(name, form.format("word " * 13 + TOKEN).encode())
    assert TOKEN[:12] in passages[0].locator
    assert TOKEN[:8] not in mask_passages(passages, name).passages[0].locator
