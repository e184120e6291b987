"""How turns and usage are put in every view."""

from rebut.core.events import TurnRetried
from rebut.core.printed import counted, one_line
from rebut.core.types import PREPARATION, Lookup, Plan, Status, Turn, Usage, UserMessage

TITLE_WIDTH = 120


def seat_name(seat: str) -> str:
    return seat.upper() if len(seat) == 1 else seat


def message_title(message: UserMessage) -> str:
    return f"You · {message.source}" if message.before else "You · not heard by any seat"


def after_parent(plan: Plan) -> str:
    """What goes before the subject in a list of runs."""
    return f"(after {plan.parent.run}) " if plan.parent else ""


def turn_title(key: str, seat: str) -> str:
    """`turn.3` in seat `a` is "Turn 3 · A"."""
    steps = (
        key.removeprefix(PREPARATION)
        .removesuffix(f".{seat}")
        .replace(f"/{seat}/", "/")
        .removesuffix(f"/{seat}")
    )
    title = steps.replace(".", " ").replace("/", ", ").capitalize()
    return title if key == seat else f"{title} · {seat_name(seat)}"


def agent_and_model(agent: str, model: str | None) -> str:
    return f"{agent} ({model})" if model and not agent.endswith(model) else agent


def dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return f"${cost:.4f}" if 0 < cost < 0.1 else f"${cost:.2f}"


def count(number: int | None) -> str:
    return "unknown" if number is None else f"{number:,}"


def usage_line(usage: Usage, seconds: float, *, only_known: bool = False) -> str:
    tokens = "tokens unknown"
    if usage.input_tokens is not None:
        cached = f" ({usage.cached_tokens:,} cached)" if usage.cached_tokens else ""
        tokens = f"{usage.input_tokens:,} tokens in{cached}, {count(usage.output_tokens)} out"
    parts = {tokens: usage.input_tokens, f"cost {dollars(usage.cost_usd)}": usage.cost_usd}
    shown = (part for part, value in parts.items() if value is not None or not only_known)
    return " · ".join((f"{seconds:.1f} s", *shown))


def turn_footer(turn: Turn) -> str:
    """What is unknown is said once, of the whole run."""
    used = usage_line(turn.usage, turn.seconds, only_known=True)
    used = f"from run {turn.taken_in}" if turn.taken_in else used
    return f"{agent_and_model(turn.agent, turn.model)} · {used}"


def looked_up(lookup: Lookup) -> str:
    """Such as: Searched S1 for “debt maturities”: 3 new passages"""
    source, at, query = (
        one_line(str(lookup.arguments.get(name) or ""), 80) for name in ("source", "at", "query")
    )
    did = {
        "search": f"Searched {source} for “{query}”",
        "read": f"Read {', '.join(filter(None, (source, at)))}",
    }.get(lookup.tool, f"Tried “{one_line(lookup.tool, 40)}”")
    found = len(lookup.passages)
    return one_line(f"{did}: " + (counted(found, "new passage") if found else "nothing new"))


def retrying(event: TurnRetried, *, discarded: bool = False) -> str:
    void = " The text above is discarded." if discarded else ""
    wait = f" in {event.wait:.1f} s" if event.wait else ""
    return one_line(f"{event.error}{void} Retrying with {event.agent}{wait}.")


def auditing(agent: str, claims: int) -> str:
    return one_line(f"Auditing: {agent} is reading {counted(claims, 'cited claim')}…")


def resume_command(run: str, status: Status, error: str | None) -> str:
    extra = {"failed": " [--replace OLD=NEW]", "partial": " --max-cost USD" if error else ""}
    return f"rebut resume {run}{extra.get(status, '')}"
