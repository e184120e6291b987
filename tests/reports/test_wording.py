import pytest

from rebut.reports.wording import turn_title


@pytest.mark.parametrize(
    ("key", "seat", "title"),
    [
        ("turn.3", "a", "Turn 3 · A"),
        ("summary", "summary", "Summary"),
        ("prepare/search.bull", "bull", "Search · bull"),
        ("round.2/critic/step.1", "critic", "Round 2, step 1 · critic"),
        ("judge/chair", "chair", "Judge · chair"),
    ],
)
def test_a_turns_title_names_its_seat_once(key, seat, title):
    assert turn_title(key, seat) == title
