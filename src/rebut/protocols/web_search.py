"""Web search as a tool, for the stress test's research and for panels."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from pydantic import Field

from rebut.config.schema import Config
from rebut.corpus.sources import SourceError
from rebut.protocols.base import Casting
from rebut.turns.arguments import Arguments
from rebut.turns.tools import Found, Tool

if TYPE_CHECKING:
    from rebut.corpus.sources.engines import Engine
    from rebut.corpus.sources.web import Web

Announce = Callable[[str], Awaitable[None]]
_QUERY_WORDS = 40  # Brave takes 50 words and 400 characters, and Tavily 400 characters
_QUERY_CHARACTERS = 380


class _Query(Arguments):
    query: str = Field(description="a few keywords")


def plan_search(config: Config, casting: Casting) -> "Engine":
    """The engine for a run, whose key `casting` then keeps out of the records. Raises UsageError."""
    from rebut.corpus.sources.engines import choose_engine

    engine = choose_engine(config.search.provider, config.search.base_url, config.search.api_key_env)
    casting.key_variables += filter(None, [engine.api_key_env])
    return engine


def search_tool(name: str, web: "Web", announce: Announce, *, private: bool = False) -> Tool:
    """`announce` shows each query before it is sent. A `private` page is shown only to the seat that found it."""

    async def run(arguments: _Query) -> Found:
        query = " ".join(arguments.query.split()[:_QUERY_WORDS])[:_QUERY_CHARACTERS]
        if not any(map(str.isalnum, query)):
            raise SourceError("The query has no words.")
        await announce(f'Searching the web for "{query}".')
        sources, notes = await web.search(query)
        return Found(notes, [source.but(private=private) for source in sources])

    return Tool(name, "Search the web and read the best pages.", _Query, run)
