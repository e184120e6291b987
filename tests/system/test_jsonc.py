import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.system import jsonc

WORDS = st.sampled_from(["a", "rebut", "http://x/*y*/", 'say ",}"', "back\\", "é", ",]"])
VALUES = st.recursive(
    st.none() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=4,
)
GAPS = st.sampled_from(["", " ", "\n\t", "\r\n", ' // a "note", }\n', "/* { ,\n */"])


def spell(value, draw):
    if isinstance(value, dict):
        parts = [f"{spell(key, draw)}:{spell(inner, draw)}" for key, inner in value.items()]
    elif isinstance(value, list):
        parts = [spell(inner, draw) for inner in value]
    else:
        return draw(GAPS) + json.dumps(value) + draw(GAPS)
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    comma = "," if parts and draw(st.booleans()) else ""
    return draw(GAPS) + opening + ",".join(parts) + comma + draw(GAPS) + closing + draw(GAPS)


@given(
    st.dictionaries(WORDS, VALUES, max_size=3),
    st.none() | st.dictionaries(st.just("other"), VALUES),
    st.data(),
)
def test_a_new_member_only_adds_text(settings, servers, data):
    settings = settings if servers is None else {"mcp": servers, **settings}
    text = spell(settings, data.draw)
    assert jsonc.loads(text) == settings
    after = jsonc.put(text, ("mcp", "rebut"), {"args": ["x"]})
    assert jsonc.loads(after) == settings | {"mcp": {**(servers or {}), "rebut": {"args": ["x"]}}}
    rest = iter("".join(after.split()))
    assert all(character in rest for character in "".join(text.split()))


def test_strict_json_stays_strict_and_a_comment_stays_by_its_member():
    assert json.loads(jsonc.put('{"a":1}', ["b"], 2)) == {"a": 1, "b": 2}
    assert jsonc.put('{\n\t"a": 1 // one\n}\n', ["b"], 2) == '{\n\t"a": 1, // one\n\t"b": 2\n}\n'


@pytest.mark.parametrize("text", ["{,}", '{"a": 1,,}', '{"a": 1} /* open', "{'a': 1}", '{"a": "b}'])
def test_broken_text_is_refused(text):
    with pytest.raises(ValueError):
        jsonc.loads(text)
