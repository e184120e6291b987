"""Reads labelled questions, and answers that were recorded elsewhere."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from string import ascii_lowercase, ascii_uppercase
from typing import Any, TypeVar

from rebut.core.printed import plain_name
from rebut.corpus.readers.plain.delimited import separated
from rebut.corpus.readers.row_keys import Fields, ignore_flag, named
from rebut.corpus.readers.rows import Row, convert_all, json_rows, table_rows
from rebut.scoring.answers import as_truth, choices_in, is_right, is_truth, tidy
from rebut.scoring.conventions import Conventions, Given, Mark
from rebut.system.errors import UsageError, suggest

T = TypeVar("T")
Rows = Iterable[tuple[int, Row | UsageError]]

# The parts of what is asked, in the order in which they are joined.
_BACKGROUND = ("instruction", "instructions", "context", "passage")
_QUESTION = ("prompt", "input", "problem", "question")
_ANSWER = ("answer", "target", "label", "expected")
_CHOICES = ("choices", "options")
_CHOICE_COLUMN = re.compile(r"(?:option|choice|answer)?([a-z])|(?:option|choice)(\d\d?)")
# These describe a question or explain its answer, and agents must not see them.
_METADATA = re.compile(
    r"(question|task|unique)?(id|idx|index|type)|uu?id|unnamed\d+|categor(y|ies)|subject|topic|source|src"
    r"|dataset|split|level|difficulty|tags?|notes?|comments?|remarks?|meta(data)?|explanation|rationale|solution"
)


@dataclass(frozen=True)
class Question:
    id: str | int
    text: str
    answer: str


@dataclass(frozen=True)
class Recorded:
    id: str | int
    answer: str
    votes: dict[str, str | None]


@dataclass(frozen=True)
class Hints:
    """What the user says of the file."""

    ignore: Sequence[str] = ()
    first: int | None = None
    mark: Mark | None = None
    tell_unused: Callable[[str], None] = lambda _: None


@dataclass(frozen=True)
class _Entry:
    line: int
    id: str | int
    answers: list[Given]  # a file may give the answer in two columns
    left: dict[str, bool]  # each key that nothing read, and whether it is metadata
    votes: dict[str, Any] = field(default_factory=dict)


def read_questions(text: str, name: str, hints: Hints | None = None) -> list[Question]:
    """From JSON lines or CSV."""

    def is_heading(cells: list[str]) -> bool:
        keys = set(map(plain_name, cells))
        return bool(keys & {*_QUESTION, *_BACKGROUND, "subject"} and keys & set(_ANSWER))

    hints = hints or Hints()
    is_json = name.lower().endswith((".jsonl", ".json", ".ndjson")) or text.lstrip().startswith(("{", "["))
    rows = json_rows(text) if is_json else table_rows(text, is_heading)
    questions = _read(
        rows,
        name,
        hints,
        _question,
        lambda entry, written: Question(entry.id, entry.answers[0].question, _key(entry, written)),
        has_semicolons=not is_json and separated(text)[1] == ";",
    )
    if questions:
        return questions
    raise UsageError(
        f"There are no questions in {name}.",
        'Give one {"question": …, "answer": …} a line, or a CSV with those two headings.',
    )


def read_recorded(
    text: str, name: str, agents: Sequence[str], hints: Hints | None = None
) -> tuple[list[str], list[Recorded]]:
    """The agents, which are all that the file names unless some are given, and the questions."""
    spellings = {agent.casefold(): agent for agent in agents}

    def finish(entry: _Entry, written: Conventions) -> Recorded:
        votes = {spellings.setdefault(agent.casefold(), agent): vote for agent, vote in entry.votes.items()}
        if len(votes) < len(entry.votes):
            raise UsageError("Two of its 'votes' have names that differ only in case.", "Rename one.")
        return _recorded(entry, votes, written)

    recorded = _read(json_rows(text), name, hints or Hints(), _voted, finish)
    known = list(dict.fromkeys(agent for question in recorded for agent in question.votes))
    if not known:
        raise UsageError(f"There are no votes in {name}.", 'Give one {"id", "answer", "votes"} a line.')
    for agent in agents:
        if agent not in known:
            raise UsageError(f"{name} holds no vote by '{agent}'.", suggest(agent, known))
    return list(dict.fromkeys(agents or known)), recorded


def _read(
    rows: Rows,
    name: str,
    hints: Hints,
    begin: Callable[[int, Fields], _Entry],
    finish: Callable[[_Entry, Conventions], T],
    *,
    has_semicolons: bool = False,
) -> list[T]:
    """Two passes, since what one answer means can depend on the others."""
    begun = list(_begin_all(rows, hints.ignore, begin))
    entries = [row["entry"] for _, row in begun if not isinstance(row, UsageError)]
    written = Conventions(
        [given for entry in entries for given in entry.answers],
        first=hints.first,
        mark=hints.mark,
        has_semicolons=has_semicolons,
        votes=(vote for entry in entries for vote in entry.votes.values()),
    )
    unread = [(entry.line, key) for entry in entries for key, harmless in entry.left.items() if not harmless]
    if keys := list(dict.fromkeys(key for _, key in unread)):
        raise UsageError(
            f"{name}, line {unread[0][0]}: rebut has no use for {named(keys)}.",
            f"Head what agents should read 'context', or leave it out with {ignore_flag(keys)}.",
        )
    finished = convert_all(iter(begun), lambda _, row: finish(row["entry"], written), name)
    if metadata := dict.fromkeys(key for entry in entries for key in entry.left):
        hints.tell_unused(named(metadata))
    return finished


def _begin_all(
    rows: Rows, ignore: Sequence[str], begin: Callable[[int, Fields], _Entry]
) -> Iterator[tuple[int, Row | UsageError]]:
    for line, row in rows:
        try:
            if isinstance(row, UsageError):
                raise row
            fields = Fields(row, ignore)
            entry = begin(line, fields)
            yield line, {"id": entry.id if "id" in fields.spelled else None, "entry": entry}
        except UsageError as error:
            yield line, error


def _question(line: int, fields: Fields) -> _Entry:
    text = _asked(fields)
    if not text:
        raise UsageError("It has no 'question'.")
    return _entry(line, fields, text)


def _voted(line: int, fields: Fields) -> _Entry:
    votes = fields.take("votes")
    if not isinstance(votes, dict) or any(isinstance(vote, dict | list) for vote in votes.values()):
        raise UsageError("Its 'votes' must give each agent's answer, or null.")
    return _entry(line, fields, _asked(fields), votes)


def _entry(line: int, fields: Fields, text: str, votes: Mapping[str, Any] | None = None) -> _Entry:
    listed = _choices(fields)
    for letter, choice in zip(ascii_uppercase, listed, strict=False):
        text += f"\n({letter}) {' '.join(str(choice).split())}"
    answers = fields.take_all(_ANSWER)
    if not answers:
        raise UsageError("It has no 'answer'.")
    for key, answer in answers.items():
        if not isinstance(answer, str | int | float):
            raise UsageError(f"Its '{fields.spelled[key]}' is not one answer.", "Give a string or a number.")
    given = [
        Given(answer, key, text.strip(), choices_in(text), len(listed)) for key, answer in answers.items()
    ]
    name = fields.take("id")
    left = {
        # A table's own row numbers are saved under no heading.
        fields.spelled[key]: bool(_METADATA.fullmatch(key)) or (not key and str(value).isdigit())
        for key, value in fields.left().items()
    }
    name = line if name is None else name if isinstance(name, int) else str(name)
    return _Entry(line, name, given, left, dict(votes or {}))


def _asked(fields: Fields) -> str:
    asking = fields.take_all(_QUESTION) or fields.take_all(["subject"])
    parts = fields.take_all(_BACKGROUND)
    if not asking and not any(key.startswith("instruction") for key in parts):
        return ""
    texts: list[str] = []
    for key, value in (parts | asking).items():
        pieces = value if isinstance(value, list) else [value]
        if not all(isinstance(piece, str) for piece in pieces):
            raise UsageError(
                f"Its '{fields.spelled[key]}' is not text.",
                f"Give a string, or leave it out with {ignore_flag([fields.spelled[key]])}.",
            )
        texts += (piece.strip() for piece in pieces)
    return "\n\n".join(dict.fromkeys(filter(None, texts)))


def _choices(fields: Fields) -> list[object]:
    ways = [*fields.take_all(_CHOICES).values(), *filter(None, [_choice_columns(fields)])]
    if not ways:
        return []
    if len(ways) > 1:
        raise UsageError("It gives its choices twice.", "Remove one list, or name it with --ignore.")
    (listed,) = ways
    if isinstance(listed, str):  # a list in one cell of a table
        with suppress(ValueError, RecursionError):
            listed = json.loads(listed)
    if (
        not isinstance(listed, list)
        or not 2 <= len(listed) <= len(ascii_uppercase)
        or not all(isinstance(choice, str | int | float) and str(choice).strip() for choice in listed)
    ):
        raise UsageError("Its 'choices' must be a list of 2 to 26 texts.", 'Write ["Rome", "Paris"].')
    return listed


def _choice_columns(fields: Fields) -> list[object]:
    """The consecutive choices from the first. One after a gap is left out, since its letter would change."""
    places: dict[int, str] = {}
    for key in fields.left():
        if found := _CHOICE_COLUMN.fullmatch(key):
            places.setdefault(ascii_lowercase.index(found[1]) + 1 if found[1] else int(found[2]), key)
    keys: list[str] = []
    while key := places.get(len(keys) + (0 not in places), ""):
        keys.append(key)
    return [fields.take(key) for key in keys] if len(keys) > 1 else []


def _key(entry: _Entry, written: Conventions) -> str:
    first, *others = entry.answers
    key = written.key(first)
    for other in others:
        with suppress(UsageError):
            if is_right(written.key(other), key):
                continue
        raise UsageError(
            f"Its '{first.heading}' and its '{other.heading}' differ.",
            f"Name the one that is not the answer, as in --ignore {other.heading}.",
        )
    return key


def _recorded(entry: _Entry, votes: Mapping[str, Any], written: Conventions) -> Recorded:
    key, given = _key(entry, written), entry.answers[0]

    def read(vote: object) -> str | None:
        if given.choices and isinstance(vote, str | int | float):
            whole = replace(given, value=vote)
            return tidy(str(vote), given.choices) if whole.position is None else written.key(whole)
        text = written.pointed(vote, given.question) if isinstance(vote, str) else str(vote)
        return None if vote is None else tidy(text)

    cast = {agent: read(vote) for agent, vote in votes.items()}
    said = [vote for vote in cast.values() if vote]
    if any(map(is_truth, (key, *said))):
        key, cast = as_truth(key), {agent: vote and as_truth(vote) for agent, vote in cast.items()}
    if (
        re.fullmatch(r"-?\d", key)
        and said
        and all(is_truth(vote) or re.fullmatch("[A-Z]", vote) for vote in said)
    ):
        raise UsageError(
            f"Its answer is {key}, and its votes are such as '{said[0]}'.",
            "Write the answer as the votes are written.",
        )
    return Recorded(entry.id, key, cast)
