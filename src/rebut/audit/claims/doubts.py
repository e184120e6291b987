"""Doubts about a figure that was traced: its cell's column or row, or its direction."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

from rebut.audit.claims import words
from rebut.audit.claims.facts import Fact, of_cell
from rebut.audit.claims.figures import RATES, Figure
from rebut.audit.claims.labels import PERIOD, numbers_of, periods_of, words_of
from rebut.audit.claims.workings import Working
from rebut.core.grid import Cell

_DIRECTION = rf"(?:(?P<up>{words.UP})|{words.DOWN})"
_BEFORE = re.compile(
    rf"(?<!ma[kd]e )(?<!kes )(?<!king )(?<!not )\b{_DIRECTION}(?: \w+ly)?(?: (?P<link>by|of|to))?"
    rf"(?: (?:only|just|{words.any_of(words.BOUNDS)}))? ?\(?$",
    re.I,
)
_AFTER = re.compile(r" (?:(?P<up>increase|rise|growth|higher)|decrease|decline|fall|drop|reduction|lower)\b")
_SENTENCE_END = re.compile(r"(?<![A-Z])[.!?]\s+(?![a-z\d])|[;。\n]")
# What follows one of these is the other side of a comparison.
_VERSUS = re.compile(
    r"\b(?:from(?= \S*\d| fiscal| the)|than|since|over|versus|vs|against|compared|after|before|above|below|"
    r"earlier|prior|previous|ago|last|while|whereas|but|gegenüber|contre|frente)\b",
    re.I,
)
_ABOVE_ZERO = re.compile(rf"\b(?:{words.ABOVE_ZERO})\b", re.I)
_BELOW_ZERO = re.compile(rf"\b(?:{words.BELOW_ZERO})\b|[损損亏]", re.I)
_UNITS = ("year", "quarter", "month")


@dataclass(frozen=True)
class Said:
    """A figure in its claim."""

    figure: Figure
    claim: str
    before: str = ""  # back to the figure before it, or to the start of its sentence
    after: str = ""  # likewise
    is_first: bool = False  # of its sentence
    is_last: bool = False

    @classmethod
    def each(cls, claim: str, figures: list[Figure]) -> Iterator["Said"]:
        for index, figure in enumerate(figures):
            start = figures[index - 1].end if index else 0
            end = figures[index + 1].start if index + 1 < len(figures) else len(claim)
            before = _SENTENCE_END.split(claim[start : figure.start])
            after = _SENTENCE_END.split(claim[figure.end : end])
            is_first, is_last = not index or len(before) > 1, end == len(claim) or len(after) > 1
            yield cls(figure, claim, before[-1], after[0], is_first, is_last)

    @property
    def own_words(self) -> str:
        """Those in which its own period would stand."""
        after = re.split(r"(?<!\d),|[:(—]| and (?!\d{4})", _VERSUS.split(self.after)[0])[0]
        if periods_of(after) and (self.is_last or after != self.after):
            return after
        alone = (
            self.is_first
            and not _VERSUS.search(self.before)
            and not re.search(r"\b(?:earlier|ago|before)\b", self.after)
        )
        return self.before if alone else ""


def doubt(said: Said, working: Working) -> str:
    """It begins with the figure, or is empty. A quoted figure is a working with one operand."""
    return _column(said, working) or _row(said, working) or _direction(said, working)


def wrong_sign(said: Said, fact: Fact) -> bool:
    """A cost may be written with a minus or without. A profit may not."""
    figure, label = said.figure, f"{fact.cell.label} {_heading(fact.cell)}" if fact.cell else fact.about
    if figure.sign < 0:
        return not (
            fact.negative or _BELOW_ZERO.search(fact.about) or re.search(words.DOWN, fact.about, re.I)
        )
    if figure.sign > 0:
        return fact.negative and fact.figure.kind in RATES
    if figure.bracketed or stated(said.claim, figure)[1] == "by" or _BELOW_ZERO.search(said.claim):
        return False
    is_loss = fact.negative or fact.text.endswith(("loss of ", "loss was "), 0, fact.figure.start)
    near = " ".join((*re.split(r",| and ", said.before)[-1].split()[-5:], *said.after.split()[:2]))
    is_result = (_ABOVE_ZERO.search(label) or "loss" in label.lower()) and not re.search(
        "(?i)cost|expense", label
    )
    return is_loss and bool(_ABOVE_ZERO.search(near) if is_result else "profit" in near)


def _heading(cell: Cell) -> str:
    return " ".join(cell.headings)


def _in_row(fact: Fact) -> list[Cell]:
    row = fact.cell.row if fact.cell else None
    return [cell for cell in fact.excerpt.table if cell.row == row and not cell.is_label]


def _column(said: Said, working: Working) -> str:
    cells = [fact.cell for fact in working.operands if fact.cell]
    if len(cells) < len(working.operands):
        return ""
    row, theirs = _in_row(working.operands[0]), periods_of(" | ".join(map(_heading, cells)))
    claimed = periods_of(said.own_words) - periods_of(cells[0].label)
    for unit in _UNITS:
        own, wanted = numbers_of(theirs, unit), numbers_of(claimed, unit)
        if unit == "year" and numbers_of(theirs, "month") & {1, 2, 3}:  # fiscal 2022 may end early in 2023
            own |= {year - 1 for year in own}
        there = numbers_of(periods_of(" | ".join(map(_heading, row))), unit)
        if own and wanted and wanted <= there and not own & wanted:
            headings = " and ".join(dict.fromkeys(f'"{_heading(cell)}"' for cell in cells))
            return f"{said.figure.text} comes from under {headings}, and the claim names another {unit}."
    if len(cells) == 1:
        names = {PERIOD.sub("", _heading(cell)) for cell in row if cell.text != cells[0].text}
        if rival := _rival(
            said,
            PERIOD.sub("", _heading(cells[0])),
            "",
            {n for n in names if not re.search(r"(?i)change|[%$]|increase|growth", n)},
        ):
            return f'{said.figure.text} stands under "{_heading(cells[0])}", not "{rival.strip()}".'
    return ""


def _row(said: Said, working: Working) -> str:
    first = working.operands[0]
    if not (cell := first.cell):
        return ""
    used = dict.fromkeys(fact.cell.label for fact in working.operands if fact.cell)
    # A sum of rows may well be another row of the table, unless that row was quoted too.
    is_one_row = len(used) == 1 or working.form == "{} / {}"
    others = first.excerpt.table if is_one_row else first.excerpt.cells
    alike = (other for other in others if (other.column, other.title) == (cell.column, cell.title))
    labels = {other.label for other in alike if not (other.is_heading or other.text == cell.text)}
    if not is_one_row and any(words_of(label) & words_of(said.claim) for label in used):
        return ""
    rival = _rival(said, cell.label, cell.section, labels - set(used))
    return rival and f'{said.figure.text} comes from the row "{cell.label}", not "{rival}".'


def _rival(said: Said, own: str, section: str, others: set[str]) -> str:
    """Another name that the claim gives in full, while it has no word that tells this one from it."""
    mine, whole = words_of(own), words_of(said.claim)
    near = words_of(_VERSUS.split(said.before)[-1] if said.is_first else "")
    named = [name for name in sorted(others) if words_of(name) and words_of(name) <= near]
    if not own.strip() or (not mine and (len(named) > 1 or "total" in said.claim.lower())):
        return ""
    for name in named:
        theirs = words_of(name)
        is_apart = theirs - mine - words_of(section) or (len(theirs) > 1 and theirs < mine)
        if is_apart and not (mine - theirs) & whole:
            return name
    return ""


def stated(text: str, figure: Figure) -> tuple[int, str]:
    """The direction that the words beside a figure give it, and whether it moves "by" or "to" the figure."""
    if found := _BEFORE.search(" ".join(f"{text[max(0, figure.start - 60) : figure.start]}.".split())[:-1]):
        link = (found["link"] or "").lower()
        if not re.match(r"up to|(?:high|low)er (?!by)", found[0], re.I):
            return 1 if found["up"] else -1, "to" if link == "to" else "by"
    found = _AFTER.match(text, figure.end)
    return (1 if found["up"] else -1, "by") if found else (0, "")


def _direction(said: Said, working: Working) -> str:
    claimed, link = stated(said.claim, said.figure)
    if said.figure.sign and link != "to" and (working.operation == "change" or claimed):
        claimed, link = said.figure.sign, "by"
    if not claimed:
        return ""
    moves = _moves(said, working, link)
    if moves and claimed not in moves:
        return f"{said.figure.text} goes the other way: the source has a {'fall' if claimed > 0 else 'rise'}."
    if (
        working.operation == "change"
        and link == "by"
        and working.value * claimed < 0
        and not any(fact.negative for fact in working.operands)
    ):
        return f"{said.figure.text} is {working}, which is a {'fall' if claimed > 0 else 'rise'}."
    return ""


def _moves(said: Said, working: Working, link: str) -> set[int]:
    """The directions that the source allows. Empty if it does not say."""
    first = working.operands[0]
    if len(working.operands) > 1:
        looks_back = re.search(r"\b(?:high|low)er\b", said.before + said.after)  # "2018 was lower than 2019"
        is_change = working.operation and link == "by" and first.row == working.operands[1].row
        return {_move(*working.operands[:2])} - {0} if is_change and not looks_back else set()
    if working.form != "{}":
        return set()
    if not first.cell:
        way, how = stated(first.text, first.figure)
        is_fall = first.negative and first.figure.kind == "percent" and link == "by"
        return {-1} if is_fall else {way} if how == link else set()
    row = [fact for cell in _in_row(first) for fact in of_cell(cell, first.excerpt)][:24]
    if link == "to":
        return {_move(first, other) for other in row if _order(first, other) > 0} - {0}
    moves = set()
    for new, old in permutations(row, 2):  # a cell that gives the change between two others
        if _order(new, old) > 0 and old.figure.value:
            gap = new.signed - old.signed
            if first.figure.covers(gap) or first.figure.covers(100 * gap / old.figure.value):
                moves.add(_move(new, old))
    return moves - {0} if moves else {-1} if first.negative and first.figure.kind == "percent" else set()


def _order(a: Fact, b: Fact) -> int:
    """1 if `a` is of a later period than `b`, in a column that is otherwise alike. 0 if that is not known."""
    if not (a.cell and b.cell):
        return 0
    headings = _heading(a.cell), _heading(b.cell)
    times = [[sorted(numbers_of(periods_of(each), unit)) for unit in _UNITS] for each in headings]
    shapes = [
        ([len(part) for part in time], words_of(PERIOD.sub("", h)))
        for time, h in zip(times, headings, strict=True)
    ]
    order = (times[0] > times[1]) - (times[0] < times[1])
    # With no year, January may follow December, so the columns must run the same way.
    is_sure = times[0][0] or order * (a.cell.column - b.cell.column) > 0
    return order if is_sure and shapes[0] == shapes[1] and max(shapes[0][0]) == 1 else 0


def _move(a: Fact, b: Fact) -> int:
    """Of a negative amount, "rose" may mean either way."""
    if a.negative or b.negative:
        return 0
    return _order(a, b) * ((a.figure.value > b.figure.value) - (a.figure.value < b.figure.value))
