"""What may not start where there is nobody to ask."""

from rebut.config.schema import UNASKED_USD
from rebut.core.events import Preview
from rebut.system.errors import UsageError


def refuse_large_bill(preview: Preview, fix: str = "Add --yes to accept that, or set --max-cost.") -> None:
    if preview.max_cost is None and preview.at_risk > UNASKED_USD:
        likely = preview.estimated_cost_usd or 0
        cost = f"${likely:,.2f}"
        if preview.at_risk - likely >= 0.01:
            cost += f", but ${preview.at_risk:,.2f} if the vendors' caches miss, as they may"
        raise UsageError(f"The estimate is {cost}, and above ${UNASKED_USD} nothing starts unasked.", fix)
