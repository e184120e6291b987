"""Settles how a file writes its answers: where positions start, which mark is decimal, what 1 stands for.

One answer seldom tells, so each is settled from the whole file, or else refused.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Literal

from rebut.scoring.answers import same, tidy
from rebut.scoring.dates import days_meant
from rebut.system.errors import UsageError

Mark = Literal["point", "comma"]

_NUMBER = re.compile(r"\d(?:[\d.,]*\d)?")
_EITHER_MARK = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_STYLES: dict[Mark, re.Pattern[str]] = {
    "point": re.compile(r"\d+\.\d+|\d{1,3}(?:,\d{3})+(?:\.\d+)?"),
    "comma": re.compile(r"\d+,\d+|\d{1,3}(?:\.\d{3})+(?:,\d+)?"),
}
_WHOLE = re.compile(r"(\d{1,2})(?:\.0)?")  # a table with gaps is saved with 1.0 for 1
_ENGLISH = re.compile(r"\b(the|what|how|which|many|much|and|find|compute|calculate|give|round|solve)\b", re.I)
_YES_OR_NO = re.compile(
    r"(?:^|[.:?!]\s+)(?:is|are|was|were|do|does|did|has|have|had|can|could|will|would|should|must)\b"
    r"(?!.*\b(?:how|what|which)\b)|\b(?:yes|true)\b",
    re.IGNORECASE | re.MULTILINE,
)
_ASKS_FOR_A_NUMBER = re.compile(r"\bhow (?:many|much)\b|\b[01]\b|\d ?[-+*/×÷^] ?\d", re.IGNORECASE)


@dataclass(frozen=True)
class Given:
    """An answer as the file has it."""

    value: str | int | float
    heading: str
    question: str
    choices: Mapping[str, str]
    count: int  # of the choices that came as a list; letters in a question's text may mark anything

    @property
    def text(self) -> str:
        return str(self.value).rpartition("####")[2].strip()  # GSM8K gives its working first

    @property
    def position(self) -> int | None:
        """The number, if it may be a choice's place."""
        whole = _WHOLE.fullmatch(self.text)
        return (
            int(whole[1]) if whole and self.choices and self.count and int(whole[1]) <= self.count else None
        )


class Conventions:
    def __init__(
        self,
        answers: Sequence[Given],
        *,
        first: int | None,
        mark: Mark | None,
        has_semicolons: bool,
        votes: Iterable[object],
    ) -> None:
        """`first` and `mark` come from the user, and override what the file suggests."""
        self._first = first
        self._firsts = _possible_firsts(answers)
        open_ended = [given for given in answers if not given.choices]
        texts = [given.text for given in open_ended if isinstance(given.value, str)]
        texts += [vote for vote in votes if isinstance(vote, str)]
        self._marks = {mark} if mark else set(filter(None, map(_mark_shown, texts)))
        self._has_semicolons = has_semicolons
        self._labels = {tidy(given.text) for given in open_ended}
        counting = sum(bool(_ASKS_FOR_A_NUMBER.search(given.question)) for given in open_ended)
        self._asks_for_numbers = 2 * counting >= len(open_ended)

    def key(self, given: Given) -> str:
        """The answer in its plain spelling."""
        if given.choices:
            key = self._letter(given) or tidy(given.text, given.choices)
        else:
            self._refuse_a_class_number(given)
            if len(days := days_meant(given.text)) > 1:
                raise UsageError(
                    f"Its answer {given.text} may be either of two days.", f"Write {' or '.join(days)}."
                )
            key = tidy(
                self.pointed(given.text, given.question) if isinstance(given.value, str) else given.text
            )
        if key:
            return key
        answer = f"Its answer {given.text!r:.60} cannot be scored"
        if given.choices:
            raise UsageError(
                f"{answer}, as the question has lettered choices.", f"Give one of {', '.join(given.choices)}."
            )
        raise UsageError(f"{answer}.", "Give a number, a letter or a few words.")

    def pointed(self, text: str, question: str) -> str:
        """The text, with its one number written with a decimal point."""
        number = _lone_number(text)
        if self._marks == {"comma"} and _STYLES["comma"].fullmatch(number):
            return text.replace(number, number.replace(".", "").replace(",", "."))
        foreign = len(re.findall(r"[^\W\d]{2,}", question)) > 1 and not _ENGLISH.search(question)
        in_doubt = len(self._marks) > 1 or (not self._marks and (self._has_semicolons or foreign))
        if in_doubt and _EITHER_MARK.fullmatch(number):
            raise UsageError(
                f"Its answer {number} may be {re.sub('[.,]', '', number)} or a fraction.",
                "Give the file's decimal mark: --decimal comma or --decimal point.",
            )
        return text

    def _letter(self, given: Given) -> str | None:
        """The choice at the position that the answer gives, if it gives one."""
        if (position := given.position) is None:
            return None
        letters = dict(enumerate(ascii_uppercase[: len(given.choices)]))
        if self._first is not None:
            if position - self._first not in letters:
                raise UsageError(
                    f"Its answer {position} is no position from {self._first}.", "Check --answers-from."
                )
            return letters[position - self._first]
        if by_text := tidy(given.text, given.choices):
            firsts = self._firsts or ([] if isinstance(given.value, str) else [0])
            if any(letters.get(position - first, by_text) != by_text for first in firsts):
                raise UsageError(
                    f"Its answer {position} may be a choice or a position.",
                    "Give the choice's letter, or for a position --answers-from 0 or --answers-from 1.",
                )
            return by_text
        if len(self._firsts) != 1 or position - self._firsts[0] not in letters:
            raise UsageError(
                f"Its answer {position} is a position, and may be counted from 0 or from 1.",
                "Say which: --answers-from 0 or --answers-from 1.",
            )
        return letters[position - self._firsts[0]]

    def _refuse_a_class_number(self, given: Given) -> None:
        """No agent can know what a number stands for, but for 1 and 0 as yes and no."""
        if not given.question or self._asks_for_numbers:
            return
        if _YES_OR_NO.search(given.question):
            if self._labels in ({"1", "2"}, {"-1", "1"}, {"0", "1", "2"}, {"-1", "0", "1"}):
                raise UsageError(
                    f"It asks for yes or no, and its {given.heading} is {given.text}.", "Write yes or no."
                )
        elif given.heading == "label" and {"1"} <= self._labels <= set(map(str, range(-1, 10))):
            raise UsageError(
                f"Its label {given.text} may stand for a class that the question does not name.",
                "Write the class in words, or head the column 'answer' if the number is the answer.",
            )


def _possible_firsts(answers: Sequence[Given]) -> list[int]:
    """Nothing, if no answer can only be a position."""
    positions = [
        (given.position, len(given.choices))
        for given in answers
        if given.position is not None
        and not any(same(str(given.position), tidy(choice)) for choice in given.choices.values())
    ]
    fitting = [first for first in (0, 1) if all(0 <= place - first < count for place, count in positions)]
    return (fitting or [0, 1]) if positions else []


def _lone_number(text: str) -> str:
    numbers = _NUMBER.findall(text)
    return numbers[0] if len(numbers) == 1 and not re.search(r"[(\[]\d+,\d+[)\]]", text) else ""


def _mark_shown(text: str) -> Mark | None:
    number = _lone_number(text)
    marks = [mark for mark, style in _STYLES.items() if style.fullmatch(number)]
    return marks[0] if len(marks) == 1 else None
