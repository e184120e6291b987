"""List prices, for a CLI that is billed to a key."""

import asyncio
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rebut.speakers.api.catalog import Listing


async def find_prices(seller: str, model: str | None) -> "Listing | None":
    return await asyncio.to_thread(_find, seller, model) if model else None


def _find(seller: str, model: str) -> "Listing | None":
    from genai_prices.data_snapshot import get_snapshot

    from rebut.speakers.api.catalog import Listing

    try:
        return Listing(*get_snapshot().find_provider_model(model, None, seller, None))
    except LookupError:
        return None
