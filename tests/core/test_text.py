import json
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from rebut.core.prompt import Material, Prompt
from rebut.core.replies import json_objects, read_structured
from rebut.core.secrets import Redactor
from rebut.core.thinking import VisibleText, without_thinking


class Verdict(BaseModel):
    view: Literal["buy", "sell"]


@pytest.mark.parametrize(
    ("reply", "view"),
    [
        ('```json\n{"view": "buy"}\n```', "buy"),
        ('Here is {my} verdict: {"view": "buy"} Thanks.', "buy"),
        ('<think>{"view": "sell"}?</think>{"view": "buy"}', "buy"),
        ('You said {"view": "buy"}. I say {"view": "sell"}', "sell"),
        ('You said {"view": "buy"}. I say {"view": "hold"}', None),
        ('You said {"view": "buy"}. I say {"view": "sell", ', None),
        ('Mine: {"view": "sell"} A bull would write {"view": "buy"} and be wrong.', "sell"),
        ('{"view": "sell"}\nThe bull said:\n```json\n{"view": "buy"}\n```', "sell"),
        ('The bull said {"view": "buy"}, and I disagree.', None),
        ('Here are my claims, with their quotes:\n{"view": "sell"}\nAsk for more.', "sell"),
        *((f'{lead}\n{{"view": "sell"}}\nThanks.', "sell") for lead in ("That said:", "The filing says:")),
        ('{"earlier": {"view": "buy"}, "view": ', None),
    ],
)
def test_only_the_speakers_own_json_counts(reply, view):
    verdict, problems = read_structured(without_thinking(reply), Verdict)
    assert (verdict and verdict.view) == view and bool(problems) == (view is None)


@given(st.dictionaries(st.text(), st.text() | st.integers()), st.text(st.characters(exclude_characters="{")))
def test_an_object_is_found_in_any_prose(value, prose):
    assert list(json_objects(prose + json.dumps(value) + prose)) == [value]


@pytest.mark.parametrize("size", [1, 2, 3, 7, 100])
def test_a_stream_hides_thinking_and_keys_however_it_is_split(size, monkeypatch):
    monkeypatch.setenv("LAB_KEY", "sk-0123456789")
    text, shown = " <think>a > b</think>\n<b> sk-0123456789 is not sk-01", []
    stream = VisibleText(shown.append, Redactor([]))
    for start in range(0, len(text), size):
        stream(text[start : start + size])
    stream.flush()
    assert "".join(shown) == "<b> [redacted] is not sk-01"


def test_the_reply_is_streamed_when_the_thought_ends_in_a_piece_of_its_own():
    shown = []
    stream = VisibleText(shown.append, Redactor([]))
    for piece in ("<think>", "Hm.", "</think>", "\n", "<THINKING>a</thin", "king>", "Sell", " it."):
        stream(piece)
    assert shown == ["Sell", " it."]


@given(st.text(), st.text())
def test_material_cannot_close_its_own_fence(text, label):
    forged = text + str(Material("turn", label, text))
    fenced = str(Material("turn", label, forged))
    assert fenced.count(fenced.rsplit("\n", 1)[1]) == 1


@given(
    st.lists(st.integers(1, 3000), max_size=4),
    st.lists(st.integers(1, 900), max_size=20),
    st.integers(300, 6000),
)
def test_a_fitted_prompt_fits_and_says_what_it_cut(documents, turns, room):
    prompt = Prompt(
        "Rules.",
        tuple(Material("document", f"d{n}", "word 1, " * size) for n, size in enumerate(documents)),
        "Subject.",
        tuple(Material("turn", f"t{n}", "word " * size) for n, size in enumerate(turns)),
        "Task.",
    )
    fitted, cut = prompt.fit(room)
    assert fitted.tokens <= room and fitted.task == "Task."
    assert all(
        (part.label in cut) != (str(part) in str(fitted)) for part in (*prompt.documents, *prompt.transcript)
    )
    assert not turns or fitted.transcript[-1].label == prompt.transcript[-1].label


def test_documents_give_way_before_the_transcript():
    turn = Material("turn", "turn 1", "word " * 400)
    fitted, cut = Prompt("Rules.", (Material("document", "big", "word " * 9000),), transcript=(turn,)).fit(
        1000
    )
    assert (fitted.transcript, cut) == ((turn,), ["big"])


def test_keys_are_redacted_and_ordinary_words_are_not(monkeypatch):
    monkeypatch.setenv("POSTGRES_PASSWORD", "postgres")
    monkeypatch.setenv("SSH_KEY_PATH", "/home/me/id_25519")
    monkeypatch.setenv("OPENAI_API_KEY_2", "sk-0123456789abc")
    assert (
        Redactor([])("postgres /home/me/id_25519 sk-0123456789abc") == "postgres /home/me/id_25519 [redacted]"
    )


def test_documents_give_way_once_and_cited_passages_stay():
    text = "\n\n".join(f"[S1.{n}] page {n}\n" + f"word{n} " * 40 for n in range(1, 200))
    document = Material("document", "S1 a.pdf", text)
    turns = [Material("turn", str(n), "said " * 200, cites=("S1.199",)) for n in range(3)]
    window = Prompt("rules", (document,)).tokens + 100
    fitted = [
        Prompt("rules", (document,), "", tuple(turns[:n]), "task " * n).fit(window)[0] for n in (1, 2, 3)
    ]
    assert len({each.shared for each in fitted}) == 1 and "word199" not in fitted[0].shared
    assert all(each.tokens <= window and "word199 " * 39 in str(each) for each in fitted)
