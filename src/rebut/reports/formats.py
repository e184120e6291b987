"""A run as one document, in a format that is chosen by name."""

import json

from rebut.core.record import Record
from rebut.protocols import REGISTRY
from rebut.protocols.verdicts import verdict_of
from rebut.system.errors import UsageError

OF_ANY_RUN = ("md", "memo", "html", "json")


def render(record: Record, format: str) -> str:
    if format == "json":
        return json.dumps(record.to_json(), indent=2)
    if format == "html":
        from rebut.reports.html import render_html

        return render_html(record)
    if format in ("md", "memo"):
        from rebut.reports.markdown import render_markdown

        return render_markdown(record, memo_only=format == "memo")
    protocol = record.run.plan.protocol
    if format not in (own := REGISTRY[protocol].formats):
        raise UsageError(
            f"Run {record.run.id} ({protocol}) has no {format} format.",
            f"Choose from: {', '.join((*OF_ANY_RUN, *own))}.",
        )
    return verdict_of(record).document(format, record)
