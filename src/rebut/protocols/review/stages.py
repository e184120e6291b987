"""The three calls in series: find, cross-examine, rule. Each stage's calls are made at once."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby, product
from typing import Any

from pydantic import BaseModel

from rebut.core.prompt import Material
from rebut.core.tokens import estimate_tokens
from rebut.core.types import Seat, Turn
from rebut.corpus.selection import Selection
from rebut.corpus.skipped import unread_changes
from rebut.protocols.review import schemas
from rebut.protocols.review.code import Code
from rebut.protocols.review.findings import Finding
from rebut.protocols.review.merging import in_order, merged
from rebut.protocols.review.options import ANY_FAULT, JUDGE, Options
from rebut.protocols.review.patches import Patch, in_parts
from rebut.protocols.review.since import Earlier
from rebut.protocols.review.verdict import Verdict
from rebut.protocols.review.views import passages_at, room_for_diff, view_of
from rebut.turns.form import Form
from rebut.turns.options import Size
from rebut.turns.roles import role_text
from rebut.turns.table import Table
from rebut.turns.templates import Task, Templates

PROMPTS = Templates(__package__)
_MOST_IN_ONE_CALL = 25  # findings; each needs an answer, and a reply's length is limited
_FINDINGS_SHARE = 0.25  # of the room for documents
_SIZE = Size(schema=600)


class Review:
    def __init__(self, table: Table, options: Options) -> None:
        plan = table.plan
        self._table, self._options = table, options
        self._code = code = Code(table.corpus.shared)
        self._earlier = Earlier.model_validate(plan.setup.get("since", {}))
        self._finders = [seat for seat in table.seats.values() if seat.name != JUDGE]
        room = plan.document_tokens
        self._for_findings = int(room * _FINDINGS_SHARE)
        self._for_view = room - self._for_findings
        self._for_diff = room_for_diff(self._for_view)
        pieces = [piece for patch in self._earlier.new_change(code) for piece in patch.pieces(self._for_diff)]
        self._parts = in_parts([each for each in pieces if each.tokens <= self._for_diff], self._for_diff)
        self._too_long = [each.file for each in pieces if each.tokens > self._for_diff]
        self._whole = [piece for patch in code.patches for piece in patch.pieces(self._for_diff)]
        self._unread = self._parts  # the parts that no finder has read
        self._views: dict[tuple[str, ...], Selection] = {}
        standing = self._earlier.standing if code.patches else ()  # no change has no faults
        self._findings = {each.id: self._moved(each).but(state="open") for each in standing}
        self._dismissed = [self._moved(each) for each in self._earlier.dismissed]
        self._found_in: dict[str, list[Patch]] = {}
        self._finder: dict[str, Seat] = {}
        self._dropped = 0

    @property
    def verdict(self) -> Verdict:
        withheld = unread_changes(self._table.plan.skipped)
        unread = {*withheld, *self._too_long, *(piece.file for part in self._unread for piece in part)}
        return Verdict(
            findings=in_order(list(self._findings.values())),
            unread=tuple(sorted(unread)),
            reviewed=tuple(sorted({patch.file for patch in self._code.patches} - unread)),
            dropped=self._dropped,
            fail_on=self._options.fail_on,
            since=self._earlier.run,
            dismissed_before=tuple(self._dismissed),
        )

    async def find(self) -> None:
        parts, table = self._parts, self._table
        if len(parts) > 1:
            await table.notice(f"The diff does not fit one prompt, so it is reviewed in {len(parts)} parts.")
        asked = list(product(range(len(parts)), self._finders))
        turns = await table.together([partial(self._find, *each) for each in asked], need=1) if asked else []
        read = [(parts[at], seat, turn) for (at, seat), turn in zip(asked, turns, strict=True) if turn]
        whole = [part for part, _, turn in read if not turn.diff_was_cut]
        self._unread = [part for part in parts if not any(part is each for each in whole)]
        self._finders = [seat for seat in self._finders if any(seat is each for _, each, _ in read)]
        found = [(each, part, seat) for part, seat, turn in read for each in self._anchored(turn, part)]
        found.sort(key=lambda each: (each[0].file, each[0].line))
        for number, (finding, part, seat) in enumerate(found, self._earlier.numbered + 1):
            id_ = f"F{number}"
            self._findings[id_], self._found_in[id_], self._finder[id_] = finding.but(id=id_), part, seat

    async def _find(self, at: int, seat: Seat) -> Turn:
        split = len(self._parts) > 1
        part, focus = self._parts[at], self._options.subject != ANY_FAULT
        files = {piece.file for piece in part}
        known = [each for each in (*self._findings.values(), *self._dismissed) if each.file in files]
        heard = self._listed("findings of an earlier review", known)
        since = bool(self._earlier.run)
        task = PROMPTS.task("find", role=role_text(seat), focus=focus, split=split, since=since, known=heard)
        name = ", ".join(["what is new since the last review"] * since + [f"part {at + 1}"] * split)
        key = f"find{f'.{at + 1}' * split}.{seat.name}"
        return await self._ask(key, seat, task, heard, schemas.Report, self._view(part, name))

    def _anchored(self, turn: Turn, part: Sequence[Patch]) -> Iterator[Finding]:
        if turn.data is None:  # a rehearsal, which expects each finder to find something
            yield _foreseen(part[0].file)
            return
        closed = {each.place for each in self._dismissed if self._is_there(each)}
        for said in schemas.Report.model_validate(turn.data).findings:
            if not (anchor := self._code.anchor(said.file, said.line, said.quote)):
                self._dropped += 1
                continue
            title = " ".join(said.title.split() or said.claim.split()[:12]) or "Untitled"
            fields: dict[str, Any] = dict(said) | anchor._asdict() | {"title": title}
            finding = Finding(id="", found_by=(turn.agent,), fingerprint=anchor.fingerprint, **fields)
            if finding.place not in closed:
                yield finding

    async def cross_examine(self) -> None:
        due: dict[str, list[Finding]] = {}
        for id_, finder in self._finder.items():
            due.setdefault(self._examiner(finder).name, []).append(self._findings[id_])
        calls = [
            partial(self._cross_examine, key, self._table.seats[seat], batch)
            for seat, findings in sorted(due.items())
            for key, batch in self._batches("challenge", seat, findings)
        ]
        if calls:  # a finding that nobody could examine still goes to the judge
            await self._table.together(calls, need=0)

    def _examiner(self, finder: Seat) -> Seat:
        """The next finder that is another model, or else the same one afresh."""
        at = self._finders.index(finder)
        others = self._finders[at + 1 :] + self._finders[:at]
        return next((seat for seat in others if seat.agent != finder.agent), finder)

    async def _cross_examine(self, key: str, seat: Seat, batch: list[Finding]) -> None:
        task, schema = PROMPTS.task("challenge"), schemas.challenges_of(batch)
        turn = await self._ask(key, seat, task, map(self._told, batch), schema, self._view_for(batch))
        for id_, said in (turn.data or {}).get("challenges", {}).items():
            self._change(
                id_,
                challenge=said["argument"],
                refuted=said["outcome"] == "refuted",
                challenged_by=turn.agent,
            )

    async def rule(self) -> None:
        code, judge = self._code, self._table.seats[JUDGE]
        is_changed = "".join(patch.text for patch in code.patches) != self._earlier.diff
        due = [each for each in self._findings.values() if each.state == "new" or is_changed]
        silent = {seat.agent for seat in self._table.seats.values() if seat.name != JUDGE}
        if due and self._finders and judge.agent in silent - {seat.agent for seat in self._finders}:
            judge = self._finders[0].but(name=JUDGE, role="")
            await self._table.notice(f"The judge's agent was lost, so '{judge.agent.name}' rules.")
        calls = [partial(self._rule, key, judge, batch) for key, batch in self._batches("rule", JUDGE, due)]
        ends = await self._table.together(calls, need=len(calls)) if calls else []
        same_as = {one: other for links in ends for one, other in (links or {}).items()}
        first: dict[tuple[str, str], str] = {}
        for each in self._findings.values():  # the judge cannot link those that it ruled on in separate calls
            if (twin := first.setdefault((each.place, each.title.casefold()), each.id)) != each.id:
                same_as.setdefault(each.id, twin)
        closed = {each.id for each in self._dismissed}
        self._findings = {each.id: each for each in merged(list(self._findings.values()), same_as, closed)}

    async def _rule(self, key: str, judge: Seat, batch: list[Finding]) -> dict[str, str]:
        """Returns the id that each duplicate repeats."""
        new, earlier = ([each for each in batch if each.state == state] for state in ("new", "open"))
        files = {each.file for each in new}
        closed = self._listed("dismissed earlier", [each for each in self._dismissed if each.file in files])
        focus = self._options.subject != ANY_FAULT
        task = PROMPTS.task("rule", new=bool(new), earlier=bool(earlier), closed=bool(closed), focus=focus)
        heard = [*closed, *map(self._told, batch)]
        turn = await self._ask(
            key, judge, task, heard, schemas.rulings_on(new, earlier), self._view_for(batch)
        )
        rulings, rechecks = ((turn.data or {}).get(name, {}) for name in ("rulings", "earlier"))
        for id_, said in rulings.items():
            self._change(id_, ruling=said["ruling"], severity=said["severity"], reason=said["reason"])
        for id_, said in rechecks.items():
            self._recheck(self._findings[id_], schemas.Recheck.model_validate(said))
        return {id_: said["same_as"].strip().upper() for id_, said in rulings.items() if said["same_as"]}

    def _recheck(self, finding: Finding, said: schemas.Recheck) -> None:
        """Like a new finding, an earlier one stands only on code that is there."""
        if said.state == "fixed" or self._is_there(finding):
            self._change(finding.id, state=said.state, reason=said.reason)
        elif anchor := self._code.anchor(said.file or finding.file, said.line, said.quote):
            self._change(finding.id, reason=said.reason, **anchor._asdict())
        else:
            gone = "The code that it quoted is gone. The judge thought it open, and quoted no code that is there."
            self._change(finding.id, state="fixed", reason=gone)

    def _change(self, id_: str, **fields: Any) -> None:
        self._findings[id_] = self._findings[id_].but(**fields)

    def _moved(self, finding: Finding) -> Finding:
        found = self._code.anchor_in(finding.file, finding.line, finding.quote, removed=finding.removed)
        return finding.but(**found._asdict()) if found else finding.but(in_diff=False)

    def _is_there(self, finding: Finding) -> bool:
        return bool(self._code.anchor_in(finding.file, finding.line, finding.quote, removed=finding.removed))

    async def _ask(
        self,
        key: str,
        seat: Seat,
        task: Task,
        heard: Iterable[Material],
        schema: type[BaseModel],
        shown: Selection,
    ) -> Turn:
        return await self._table.take_turn(key, seat, task, heard, form=Form(schema), shown=shown, size=_SIZE)

    def _told(self, finding: Finding) -> Material:
        gone = finding.state == "open" and not self._is_there(finding)
        lines = (finding.file, finding.line, finding.end_line)
        cites = () if finding.removed else passages_at(self._code, *lines)
        return Material(
            "finding", finding.id, PROMPTS.render("finding", finding=finding, gone=gone), cites=cites
        )

    def _listed(self, label: str, findings: Sequence[Finding]) -> list[Material]:
        text = "\n".join(f"{each.id} ({each.ruling}) {each.place}: {each.title}" for each in findings)
        return [Material("list", label, text)] if text else []

    def _batches(self, stage: str, seat: str, findings: Sequence[Finding]) -> list[tuple[str, list[Finding]]]:
        """As many as fit one call with their parts of the diff, by key. Those on one line stay together."""
        batches: list[list[Finding]] = []
        ordered = sorted(findings, key=lambda each: (each.file, each.line))
        for _, in_file in groupby(ordered, lambda each: each.file):
            group = list(in_file)
            by_line = [list(same) for _, same in groupby(group, lambda each: each.line)]
            units = [
                part for same in by_line for part in ([same] if self._fit(same) else [[one] for one in same])
            ]
            for unit in [group] if self._fit(group) else units:
                if batches and self._fit([*batches[-1], *unit]):
                    batches[-1] += unit
                else:
                    batches.append(unit)
        return [(f"{stage}{f'.{n}' * (len(batches) > 1)}.{seat}", each) for n, each in enumerate(batches, 1)]

    def _fit(self, batch: Sequence[Finding]) -> bool:
        return (
            len(batch) <= _MOST_IN_ONE_CALL
            and sum(estimate_tokens(each.model_dump_json(exclude_defaults=True)) for each in batch)
            <= self._for_findings
            and sum(piece.tokens for piece in self._pieces_for(batch)) <= self._for_diff
        )

    def _pieces_for(self, batch: Sequence[Finding]) -> list[Patch]:
        """For each finding, the piece of its file's change that is nearest; or else all that its finder read."""
        pieces: dict[int, Patch] = {}
        for finding in batch:
            own = [
                each for each in self._whole if each.file == finding.file and each.tokens <= self._for_diff
            ]
            begun = [each for each in own if each.begins(removed=finding.removed) <= finding.line]
            for piece in begun[-1:] or own[:1] or self._found_in.get(finding.id, []):
                pieces[id(piece)] = piece
        return list(pieces.values())

    def _view_for(self, batch: Sequence[Finding]) -> Selection:
        if sum(piece.tokens for piece in self._whole) <= self._for_diff:
            return self._view(self._whole, "")
        return self._view(self._pieces_for(batch), "the part that the findings concern")

    def _view(self, pieces: Sequence[Patch], name: str) -> Selection:
        name = name or "without its longest lines" * bool(self._too_long)
        if (key := (name, *(piece.text for piece in pieces))) not in self._views:
            self._views[key] = view_of(self._table.corpus, self._code, pieces, self._for_view, name)
        return self._views[key]


def _foreseen(file: str) -> Finding:
    words = dict.fromkeys(("id", "quote", "title", "claim", "fix", "fingerprint"), "")
    return Finding.model_validate(
        {"file": file, "line": 1, "end_line": 1, "severity": "low", "found_by": (), **words}
    )
