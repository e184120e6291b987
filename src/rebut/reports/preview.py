"""What the user is told before the first call, and when they are asked."""

from rebut.config.schema import UNASKED_USD
from rebut.core.events import Preview
from rebut.core.printed import first_few, one_line, printable
from rebut.reports.wording import agent_and_model, dollars, seat_name
from rebut.system.errors import UsageError

_ASK_ABOVE_USD = 2
_MOST_NAMES = 8


class Declined(UsageError):
    def __init__(self) -> None:
        super().__init__("Stopped before any call or download.", "--yes skips this question.")


def needs_consent(preview: Preview) -> bool:
    return preview.at_risk > _ASK_ABOVE_USD or bool(preview.downloads)


def refuse_large_bill(preview: Preview, fix: str = "Add --yes to accept that, or set --max-cost.") -> None:
    """Where there is nobody to ask."""
    if preview.max_cost is None and preview.at_risk > UNASKED_USD:
        likely = preview.estimated_cost_usd or 0
        cost = f"${likely:,.2f}"
        if preview.at_risk - likely >= 0.01:
            cost += f", but ${preview.at_risk:,.2f} if the vendors' caches miss, as they may"
        raise UsageError(f"The estimate is {cost}, and above ${UNASKED_USD} nothing starts unasked.", fix)


def describe(preview: Preview) -> str:
    title = f"{preview.protocol.capitalize()}: {one_line(preview.subject, 200)}"
    return printable("\n".join([title, *seat_lines(preview), estimate_line(preview), *note_lines(preview)]))


def seat_lines(preview: Preview) -> list[str]:
    """Who speaks, and which documents they get."""
    lines = []
    for seat in preview.seats:
        role = f", as {one_line(seat.role, 40)}" if seat.role and seat.seat != "summary" else ""
        fallbacks = f"; then {', '.join(seat.fallbacks)}" if seat.fallbacks else ""
        sent = f" → {seat.recipient}{fallbacks}" if seat.recipient else ""
        lines.append(f"  {seat_name(seat.seat)}: {agent_and_model(seat.agent, seat.model)}{role}{sent}")
    if names := preview.documents:
        lines.append(one_line(f"Documents, for every seat above: {first_few(names, _MOST_NAMES)}"))
    return lines


def estimate_line(preview: Preview) -> str:
    partly = " and an unknown part" if preview.unpriced and preview.estimated_cost_usd is not None else ""
    cached = preview.at_risk - (preview.estimated_cost_usd or 0) >= 0.01
    missed = f" ({dollars(preview.at_risk)} if the vendors' caches miss)" if cached else ""
    return f"Estimated cost: {dollars(preview.estimated_cost_usd)}{missed}{partly}"


def note_lines(preview: Preview) -> list[str]:
    lines = [f"To download: {name}, {_size(size)}" for name, size in preview.downloads.items()]
    lines += [f"Note: {one_line(notice)}" for notice in preview.notices]
    return lines


def _size(size: int | None) -> str:
    if size is None:
        return "size unknown"
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
