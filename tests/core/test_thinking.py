import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.core.secrets import Redactor
from rebut.core.thinking import VisibleText, starts_in_thought, without_thinking
from tests.support.sandbox import of_type

THOUGHT, TURN = "Secret: the `</think>` and [/THINK] tags end this.", "Sell it.\nA < b [1]."
HARMONY = "<|channel|>analysis<|message|>%s<|end|><|start|>assistant<|channel|>final<|message|>%s<|return|>"
OPENED = [
    "<think>%s</think>%s",
    " <Thinking>\n%s\n</Thinking>\n\n%s",
    "<think></think>\n<thought>%s</thought> %s",
    "[THINK]%s[/THINK]%s",
    "◁think▷%s◁/think▷%s",
    "<seed:think>%s</seed:think>%s",
    "<|channel>thought\n%s<channel|>%s",
    HARMONY,
    f"<|start|>assistant{HARMONY}",
    "analysis%sassistantfinal%s",
]
UNOPENED = ["%s</think>%s", "%s\n</think>\n\n%s", "%s </think> %s", "%s\n</think>%s", "%s<channel|>%s"]
MENTIONS = [
    "Strip `<think>` and `</think>` tags.",
    "It looks for </think> and then stops.",
    "The reply ends with </think>\nThat is the bug.",
    "<think> tags are removed, and so are [THINK] blocks.",
    "It turns <think>a</think>B into B.",
    "See:\n```\nHm.\n</think>\nYes\n<think>x</think>\n```\nSo it fails.",
    "The tag is this:\n</think>\nNothing else.",
    "For example:\n<think>Hm.</think>\nNothing else.",
    '{"quote": "Hm.</think>Yes \\"[THINK]a[/THINK]B\\"", "view": "sell"}',
    "> Hm.</think>Yes\n\nThat line leaks.",
    "- </think>\n- <channel|>\n\n| [/THINK] | Mistral |",
    "gpt-oss writes <|channel|>analysis first, and ends with <|return|>",
    "analysis of <b> shows a loss",
]


def streamed(text, size, **options):
    shown = []
    stream = VisibleText(shown.append, Redactor([]), **options)
    for start in range(0, len(text), size):
        stream(text[start : start + size])
    early = "".join(shown)
    stream.flush()
    return early, "".join(shown).strip()


@pytest.mark.parametrize("form", OPENED + UNOPENED)
def test_a_thought_is_in_neither_the_turn_nor_the_stream(form):
    reply = form % (THOUGHT, TURN)
    assert without_thinking(reply) == TURN
    assert starts_in_thought(reply) == (form in UNOPENED)
    for size in range(1, len(reply) + 1):
        assert streamed(reply, size, in_thought=form in UNOPENED)[1] == TURN
    assert streamed(reply, 1, in_thought=form in UNOPENED)[0] == TURN


@pytest.mark.parametrize("form", OPENED)
def test_a_thought_that_was_cut_leaves_no_turn(form):
    reply = (form % ("Secret|", "")).partition("Secret|")[0] + "Secret"
    assert (without_thinking(reply), streamed(reply, 1)) == ("", ("", ""))


def test_a_thought_between_paragraphs_is_dropped():
    reply = f"Buy.\n[THINK]{THOUGHT}[/THINK]\nNo, sell."
    assert {streamed(reply, size)[1] for size in range(1, 30)} == {"Buy.\n\nNo, sell."}
    assert not starts_in_thought(reply)


@pytest.mark.parametrize("turn", MENTIONS)
def test_a_turn_about_the_tags_keeps_its_text(turn):
    for reply in (turn, f"<think>Hm.</think>\n{turn}"):
        assert without_thinking(reply) == turn
        assert {streamed(reply, size)[1] for size in (1, 2, 5, 999)} == {turn}


@given(st.sampled_from(OPENED), st.text('ab <>[]`"\n.:|/'), st.text('AB <>[]`"\n.:|/'), st.integers(1, 40))
def test_any_thought_is_dropped_however_it_is_split(form, thought, rest, size):
    reply, turn = form % (f"So{thought}", f"Yes{rest}"), f"Yes{rest}".strip()
    assert without_thinking(reply) == streamed(reply, size)[1] == turn


def test_a_thought_that_no_tag_opened_is_streamed_once_at_most(sandbox):
    """Nothing can tell the first from a turn, unless a name does. The finished turn then takes its place."""
    sandbox.write(
        "model.sh",  # it does not think in the third turn
        'printf . >>calls; [ "$(cat calls)" = ... ] && echo Hold. && exit\n'
        'echo Secret.; sleep 0.1; echo "</think>Sell."',
    )
    sandbox.agent("one", command=["sh", "model.sh"])
    sandbox.agent("two", command=["sh", "model.sh", "models/deepseek-r1.gguf"])
    texts = of_type(sandbox.events("one-two", "Sell?", "-t", "5", "--no-summary"), "text")
    assert [event["text"].strip() for event in texts if event["key"] != "turn.1"] == [
        "Sell.",
        "Hold.",
        "Sell.",
        "Sell.",
    ]


def test_a_thought_that_was_shown_is_not_continued_by_the_turn():
    assert streamed("Secret.\n</think>\nSell.", 1)[1] == "Secret."
