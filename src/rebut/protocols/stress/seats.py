"""Seats a different model family in each of the three seats, where the user has them."""

from rebut.config.roster import Roster
from rebut.core.types import Seat

_OPUS = ("claude:opus", "anthropic:claude-opus-5-5")
_SONNET = ("claude:sonnet", "anthropic:claude-sonnet-5-5")
_GPT = ("codex", "openai:gpt-5.4")
_GEMINI = ("gemini", "google:gemini-3-pro-preview")
# The preferred model, then its fallback. `[defaults]` in the config overrides a row.
PREFERENCES = {"bull": (*_OPUS, *_SONNET), "bear": (*_GPT, *_GEMINI), "market": (*_GEMINI, *_OPUS)}


async def seat_the_three(roster: Roster, flags: dict[str, str | None]) -> list[Seat]:
    defaults = roster.config.defaults
    debaters = {"bull": defaults.agent_a, "bear": defaults.agent_b, "market": defaults.summary_agent}
    chains: dict[str, list[str]] = {}
    for seat in PREFERENCES:
        named = [flags[seat]] if flags[seat] else getattr(defaults, seat) or [debaters[seat]]
        if all(named):
            chains[seat] = [name for name in named if name]
    for seat, preferred in PREFERENCES.items():
        if seat in chains:
            continue
        usable = await roster.usable(preferred)
        families = {roster.family(chain[0]) for chain in chains.values()}
        fresh = [name for name in usable if roster.family(name) not in families]
        if fresh:
            chains[seat] = list(dict.fromkeys([*fresh, *usable]))
    filled = await roster.fill(*(chains[seat][0] if seat in chains else None for seat in PREFERENCES))
    return [
        roster.seat(seat, name, then=chains.get(seat, [])[1:]).but(role="")
        for seat, name in zip(PREFERENCES, filled, strict=True)
    ]
