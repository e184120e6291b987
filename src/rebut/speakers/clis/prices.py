"""List prices, for a CLI that is billed to a key."""

import asyncio
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rebut.speakers.api.catalog import Listing


async def find_prices(seller: str, model: str | None) -> "Listing | None":
    return await asyncio.to_thread(_find, seller, model) if model else None


def _find(seller: str, model: str) -> "Listing | None":
    from rebut.speakers.api.catalog import look_up

    return look_up(model, seller=seller)
