"""The one way to take a turn, in prose or structured, with tools or without."""

from collections.abc import Awaitable, Callable, Sequence

from rebut.audit.turns import claims_in, may_cite
from rebut.audit.types import Claim
from rebut.core.citation import Citation
from rebut.core.errors import BudgetExceeded, TurnFailed
from rebut.core.floor import Floor, Replies
from rebut.core.prompt import Material, Prompt
from rebut.core.types import Seat, Turn, Usage
from rebut.turns.form import Form
from rebut.turns.options import TurnOptions
from rebut.turns.steps import Steps, author_of
from rebut.turns.templates import PROMPTS
from rebut.turns.tools import as_answer

Check = Callable[[Sequence[Claim]], Awaitable[Sequence[Citation]]]


async def take_turn(
    floor: Floor, check: Check | None, key: str, seat: Seat, prompt: Prompt, options: TurnOptions
) -> Turn:
    """Raises TurnFailed or BudgetExceeded."""
    form, tools, vet = options.get("form"), options.get("tools"), options.get("vet")
    refine = options.get("refine", lambda turn: turn)
    steps = Steps(floor, seat, prompt.append(form.request) if form else prompt, options)

    async def speak(replies: Replies) -> Turn:
        replies.asked = options.get("asked")
        turn, before = await steps.draft(replies)
        turn = refine(tools.read(turn) if tools else turn)
        is_answer = turn.final or not tools
        if form and is_answer:
            turn = form.presented(await _repaired(turn, form, seat, steps.prompt, replies))
        turn = await checked(turn, form if is_answer else None, replies)
        if is_answer:
            turn = await vetted(turn, replies)
        return steps.noted_in(_with_cost(turn, *before, turn))

    async def checked(turn: Turn, form: Form | None, replies: Replies) -> Turn:
        if not (check and (form or may_cite(turn.text))):
            return turn
        await replies.keep()  # a fault in the check must not lose a reply that was paid for
        declared = form.claims(turn.data) if form and turn.data else ()
        return turn.but(citations=tuple(await check(claims_in(turn, declared))))

    async def vetted(draft: Turn, replies: Replies) -> Turn:
        """A verdict in which the audit finds faults is written once more."""
        if not vet:
            return draft
        await replies.keep()
        faults = await vet(draft)
        if not (faults and (revised := await _revised(draft, faults, form, seat, steps.prompt, replies))):
            return draft
        revised = as_answer(revised) if tools else refine(revised)
        return _with_cost(await checked(revised, form, replies), draft, revised)

    for step in tools.keys(key) if tools else [key]:
        steps.begin()
        turn = await floor.take(step, seat, speak, structured=bool(form))
        if tools is None or turn.final:
            break
        await steps.answer(key, turn, tools)
    return turn


async def _repaired(draft: Turn, form: Form, seat: Seat, prompt: Prompt, replies: Replies) -> Turn:
    """A reply with faults gets one repair request. If it is then valid, it stands with the faults that remain."""
    draft = await _validated(draft, form, replies)
    if not draft.findings:
        return draft
    request = prompt.append(
        Material("reply", "your earlier reply", draft.text),
        "That reply has these faults:\n" + "\n".join(f"- {finding}" for finding in draft.findings),
        "Send the whole JSON object again, with the faults corrected.",
    )
    why = "The reply needs repair: " + "; ".join(draft.findings)
    try:
        reply = await replies.get("repair", author_of(draft, seat), request, form.shape, retrying=why)
    except TurnFailed:
        if draft.data is None:
            raise
        return draft
    repaired = await _validated(reply.but(final=draft.final), form, replies)
    best = draft if repaired.data is None else repaired
    if best.data is None:
        await replies.discard()  # a resume starts afresh
        cause = f"Agent '{repaired.agent}' gave no valid reply, even after a repair request: "
        raise TurnFailed(draft.key, cause + "; ".join(repaired.findings))
    return _with_cost(best, draft, repaired)


async def _revised(
    draft: Turn, faults: Sequence[str], form: Form | None, seat: Seat, prompt: Prompt, replies: Replies
) -> Turn | None:
    """A verdict written again after its audit. None if that fails, and then the draft stands."""
    request = prompt.append(
        Material("reply", "your earlier reply", draft.text),
        Material("check", "the audit of that reply", "\n".join(f"- {fault}" for fault in faults)),
        PROMPTS.render("revise", structured=bool(form)),
    )
    schema = form.shape if form else None
    why = "The audit found faults in the reply, so it is written again."
    try:
        reply = await replies.get("revision", author_of(draft, seat), request, schema, retrying=why)
    except (TurnFailed, BudgetExceeded):
        return None
    if replies.is_step and replies.is_step(reply.text):
        return None
    reply = reply.but(final=draft.final)
    if not form:
        return reply
    reply = await _validated(reply, form, replies)
    return None if reply.data is None else form.presented(reply)


def _with_cost(turn: Turn, *replies: Turn) -> Turn:
    """With the time and usage of all the replies that went into it."""
    seconds = round(sum(reply.seconds for reply in replies), 3)
    return turn.but(usage=Usage.total(reply.usage for reply in replies), seconds=seconds)


async def _validated(turn: Turn, form: Form, replies: Replies) -> Turn:
    await replies.keep()
    data, problems = form.read(turn.text)
    if data is None:
        return turn.but(data=None, findings=tuple(problems))
    return turn.but(data=data, findings=tuple(await form.faults(data)))
