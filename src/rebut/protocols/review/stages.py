"""The three calls in series: find, cross-examine, rule. Each stage's calls are made at once."""

from collections.abc import Iterable, Iterator, Sequence, Sized
from functools import partial
from itertools import product
from typing import Any

from pydantic import BaseModel

from rebut.core.prompt import Material
from rebut.core.types import Seat, Turn
from rebut.corpus.selection import Selection
from rebut.corpus.skipped import unread_changes
from rebut.protocols.review import schemas
from rebut.protocols.review.code import Code
from rebut.protocols.review.findings import Finding
from rebut.protocols.review.merging import in_order, merged
from rebut.protocols.review.options import ANY_FAULT, JUDGE, Options
from rebut.protocols.review.packing import Packing
from rebut.protocols.review.patches import Patch
from rebut.protocols.review.since import Earlier
from rebut.protocols.review.verdict import Verdict
from rebut.protocols.review.views import passages_at
from rebut.turns.form import Form
from rebut.turns.options import Size
from rebut.turns.roles import role_text
from rebut.turns.table import Table
from rebut.turns.templates import Task, Templates

PROMPTS = Templates(__package__)
_SIZE = Size(schema=600)


class Review:
    def __init__(self, table: Table, options: Options) -> None:
        plan = table.plan
        self._table, self._options = table, options
        self._code = code = Code(table.corpus.shared)
        self._earlier = Earlier.model_validate(plan.setup.get("since", {}))
        self._finders = [seat for seat in table.seats.values() if seat.name != JUDGE]
        to_search = self._earlier.new_change(code)
        self._packing = Packing(table.corpus, code, to_search, plan.document_tokens)
        self._unread = self._packing.parts  # those that no finder has read
        self._has_focus = options.subject != ANY_FAULT
        standing = self._earlier.standing if code.patches else ()  # no change has no faults
        self._findings = {each.id: self._moved(each).but(state="open") for each in standing}
        self._dismissed = [self._moved(each) for each in self._earlier.dismissed]
        self._finder_of: dict[str, Seat] = {}  # by the id of each new finding
        self._dropped = 0

    @property
    def verdict(self) -> Verdict:
        withheld = unread_changes(self._table.plan.skipped)
        missed = (piece.file for part in self._unread for piece in part)
        unread = {*withheld, *self._packing.too_long, *missed}
        return Verdict(
            findings=in_order(list(self._findings.values())),
            unread=tuple(sorted(unread)),
            reviewed=tuple(sorted({patch.file for patch in self._code.patches} - unread)),
            dropped=self._dropped,
            fail_on=self._options.fail_on,
            since=self._earlier.run,
            dismissed_before=tuple(self._dismissed),
            numbered=self._earlier.numbered + len(self._finder_of),
        )

    async def find(self) -> None:
        parts, table = self._packing.parts, self._table
        if len(parts) > 1:
            await table.notice(f"The diff does not fit one prompt, so it is reviewed in {len(parts)} parts.")
        asked = list(product(range(len(parts)), self._finders))
        turns = await table.together([partial(self._find, *each) for each in asked], need=1) if asked else []
        answered = [(at, seat, turn) for (at, seat), turn in zip(asked, turns, strict=True) if turn]
        read_whole = {at for at, _, turn in answered if not turn.diff_was_cut}
        self._unread = [part for at, part in enumerate(parts) if at not in read_whole]
        present = {seat.name for _, seat, _ in answered}
        self._finders = [seat for seat in self._finders if seat.name in present]
        found = [(each, at, seat) for at, seat, turn in answered for each in self._anchored(turn, parts[at])]
        found.sort(key=lambda each: (each[0].file, each[0].line))
        for number, (finding, at, seat) in enumerate(found, self._earlier.numbered + 1):
            id_ = f"F{number}"
            self._findings[id_] = finding.but(id=id_)
            self._finder_of[id_], self._packing.found_in[id_] = seat, parts[at]

    async def _find(self, at: int, seat: Seat) -> Turn:
        part, split, since = self._packing.parts[at], len(self._packing.parts) > 1, bool(self._earlier.run)
        files = {piece.file for piece in part}
        known = [each for each in (*self._findings.values(), *self._dismissed) if each.file in files]
        heard = _listed("findings of an earlier review", map(_settled, known))
        task = PROMPTS.task(
            "find", role=role_text(seat), focus=self._has_focus, split=split, since=since, known=heard
        )
        name = ", ".join(["what is new since the last review"] * since + [f"part {at + 1}"] * split)
        key = _key("find", at, self._packing.parts, seat.name)
        return await self._ask(key, seat, task, heard, schemas.Report, self._packing.view(part, name))

    def _anchored(self, turn: Turn, part: Sequence[Patch]) -> Iterator[Finding]:
        if turn.data is None:  # a rehearsal, which expects each finder to find something
            yield _foreseen(part[0].file)
            return
        closed = {each.place for each in self._dismissed if self._code.place_of(each)}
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
        for id_, finder in self._finder_of.items():
            due.setdefault(self._examiner(finder).name, []).append(self._findings[id_])
        calls = [
            partial(self._cross_examine, key, self._table.seats[seat], batch)
            for seat, findings in sorted(due.items())
            for key, batch in self._keyed("challenge", seat, findings)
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
        turn = await self._ask(key, seat, task, map(self._told, batch), schema, self._packing.view_for(batch))
        for id_, said in (turn.data or {}).get("challenges", {}).items():
            self._change(
                id_,
                challenge=said["argument"],
                refuted=said["outcome"] == "refuted",
                challenged_by=turn.agent,
            )

    async def rule(self) -> None:
        is_changed = "".join(patch.text for patch in self._code.patches) != self._earlier.diff
        due = [each for each in self._findings.values() if each.state == "new" or is_changed]
        if not due:
            return
        judge = await self._judge()
        calls = [
            partial(self._rule, key, judge, batch, due) for key, batch in self._keyed("rule", JUDGE, due)
        ]
        ends = await self._table.together(calls, need=len(calls))
        same_as = {one: other for links in ends for one, other in (links or {}).items()}
        closed = {each.id for each in self._dismissed}
        self._findings = {each.id: each for each in merged(list(self._findings.values()), same_as, closed)}

    async def _judge(self) -> Seat:
        """A finder stands in if the judge's agent has just failed as a finder."""
        judge = self._table.seats[JUDGE]
        seated = {seat.agent for seat in self._table.seats.values() if seat.name != JUDGE}
        if self._finders and judge.agent in seated - {seat.agent for seat in self._finders}:
            judge = self._finders[0].but(name=JUDGE, role="")
            await self._table.notice(f"The judge's agent was lost, so '{judge.agent.name}' rules.")
        return judge

    async def _rule(self, key: str, judge: Seat, batch: list[Finding], due: list[Finding]) -> dict[str, str]:
        """Returns the id that each duplicate repeats, which may be that of any finding that is `due`."""
        new, earlier = ([each for each in batch if each.state == state] for state in ("new", "open"))
        files = {each.file for each in new}
        closed = _listed(
            "dismissed earlier", (_settled(each) for each in self._dismissed if each.file in files)
        )
        others = _listed("ruled on elsewhere", self._packing.mentions(batch, due) if new else ())
        task = PROMPTS.task(
            "rule", new=bool(new), earlier=bool(earlier), closed=bool(closed), others=bool(others)
        )
        heard, schema = [*closed, *others, *map(self._told, batch)], schemas.rulings_on(new, earlier)
        turn = await self._ask(key, judge, task, heard, schema, self._packing.view_for(batch))
        rulings, rechecks = ((turn.data or {}).get(name, {}) for name in ("rulings", "earlier"))
        for id_, said in rulings.items():
            self._change(id_, ruling=said["ruling"], severity=said["severity"], reason=said["reason"])
        for id_, said in rechecks.items():
            self._recheck(self._findings[id_], schemas.Recheck.model_validate(said))
        return {id_: said["same_as"].strip().upper() for id_, said in rulings.items() if said["same_as"]}

    def _recheck(self, finding: Finding, said: schemas.Recheck) -> None:
        """Like a new finding, an earlier one stands only on code that is there."""
        if said.state == "fixed" or self._code.place_of(finding):
            self._change(finding.id, state=said.state, reason=said.reason)
        elif anchor := self._code.anchor(said.file or finding.file, said.line, said.quote):
            self._change(finding.id, reason=said.reason, **anchor._asdict())
        else:
            gone = "The code that it quoted is gone. The judge thought it open, and quoted no code that is there."
            self._change(finding.id, state="fixed", reason=gone)

    def _change(self, id_: str, **fields: Any) -> None:
        self._findings[id_] = self._findings[id_].but(**fields)

    def _moved(self, finding: Finding) -> Finding:
        found = self._code.place_of(finding)
        return finding.but(**found._asdict()) if found else finding.but(in_diff=False)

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
        gone = finding.state == "open" and not self._code.place_of(finding)
        lines = (finding.file, finding.line, finding.end_line)
        cites = () if finding.removed else passages_at(self._code, *lines)
        return Material(
            "finding", finding.id, PROMPTS.render("finding", finding=finding, gone=gone), cites=cites
        )

    def _keyed(self, stage: str, seat: str, findings: Sequence[Finding]) -> list[tuple[str, list[Finding]]]:
        batches = self._packing.batches(findings)
        return [(_key(stage, at, batches, seat), batch) for at, batch in enumerate(batches)]


def _key(stage: str, at: int, calls: Sized, seat: str) -> str:
    return f"{stage}.{at + 1}.{seat}" if len(calls) > 1 else f"{stage}.{seat}"


def _settled(finding: Finding) -> str:
    return f"{finding.id} ({finding.ruling}) {finding.place}: {finding.title}"


def _listed(label: str, lines: Iterable[str]) -> list[Material]:
    text = "\n".join(lines)
    return [Material("list", label, text)] if text else []


def _foreseen(file: str) -> Finding:
    words = dict.fromkeys(("id", "quote", "title", "claim", "fix", "fingerprint"), "")
    return Finding.model_validate(
        {"file": file, "line": 1, "end_line": 1, "severity": "low", "found_by": (), **words}
    )
