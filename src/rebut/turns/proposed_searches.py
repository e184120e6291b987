"""Small models cannot look things up. They say beforehand what to look for, and all get the same hits."""

import re
from collections.abc import Sequence
from functools import partial

from rebut.core.errors import TurnFailed
from rebut.core.types import PREPARATION, Seat
from rebut.corpus.selection import Selection
from rebut.turns.brief import Brief
from rebut.turns.roles import role_text
from rebut.turns.table import Table
from rebut.turns.templates import PROMPTS

_MOST_QUERIES = 6
_LONGEST_QUERY = 120
_OUTLINE_TOKENS = 600


async def propose_searches(table: Table, searchers: Sequence[str]) -> list[str]:
    outline = table.corpus.outline(min(_OUTLINE_TOKENS, max(table.plan.document_tokens, 100)))
    brief = Brief(table.plan, Selection((outline,)), cited=False)

    async def ask(position: int, seat: Seat) -> list[str]:
        against, alone = position % 2 == 1, len(searchers) == 1
        task = PROMPTS.task("search", role=role_text(seat), against=against, alone=alone, most=_MOST_QUERIES)
        try:
            turn = await table.take_turn(f"{PREPARATION}search.{seat.name}", seat, brief.prompt(task))
            return read_queries(turn.text)
        except TurnFailed:
            await table.notice(
                f"'{seat.agent.name}' proposed no searches; the passages were chosen without it."
            )
            return []

    seats = enumerate(table.seats[name] for name in searchers)
    asked = [partial(ask, position, seat) for position, seat in seats if seat.agent.name in table.plan.small]
    lists = [queries or [] for queries in await table.together(asked, need=0)]
    # Turn by turn, so that a small context is not filled by the first seat's wishes alone.
    return list(
        dict.fromkeys(
            queries[rank] for rank in range(_MOST_QUERIES) for queries in lists if rank < len(queries)
        )
    )


def read_queries(reply: str) -> list[str]:
    """One a line, as asked; or the strings of a JSON reply."""
    is_json = reply.lstrip("`json \n").startswith(("{", '["', "[\n"))
    strings = [text for text, is_key in re.findall(r'"([^"\n]*)"(\s*:)?', reply) if not is_key]
    lines = strings if is_json else reply.splitlines()
    cleaned = (re.sub(r"^\W*(?:\d{1,2}[.)]\s+)?", "", line).strip(' "*`,') for line in lines)
    return [line[:_LONGEST_QUERY] for line in cleaned if line and not line.endswith(":")][:_MOST_QUERIES]
