"""Settles which sources a stress test will ask, before the run begins."""

from datetime import date
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import BeforeValidator

from rebut.config.schema import Config, SourceConfig
from rebut.core.option import Option
from rebut.core.types import Plan
from rebut.core.value import Value
from rebut.corpus.sources import SourceError
from rebut.protocols.base import Casting
from rebut.protocols.options import Shared
from rebut.protocols.web_search import plan_search
from rebut.system.errors import UsageError


def _day(value: object) -> object:
    try:
        return date.fromisoformat(value) if isinstance(value, str) else value
    except ValueError:
        raise ValueError(f"'{value}' is not a date. Write --as-of like 2023-03-31.") from None


class ResearchOptions(Shared):
    ticker: str | None = Option(
        None, "Fetch a company's figures from SEC EDGAR", metavar="TICKER", group="Research"
    )
    web: bool = Option(False, "Search and read the web", group="Research")
    as_of: Annotated[date | None, BeforeValidator(_day)] = Option(
        None, "Keep out what is dated later. Write it as YYYY-MM-DD", metavar="YYYY-MM-DD", group="Research"
    )
    no_sources: bool = Option(False, "Leave out the config's MCP servers", group="Research")
    allow_private: bool = Option(False, "Allow private addresses", permission=True, group="Research")


class Research(Value):
    """What the plan stores."""

    company: dict[str, Any] | None = None
    engine: dict[str, Any] | None = None
    servers: dict[str, dict[str, Any]] = {}
    as_of: date | None = None
    allow_private: bool = False
    gaps: tuple[str, ...] = ()  # known before the run began

    @classmethod
    def of(cls, plan: Plan) -> Self:
        return cls.model_validate(plan.setup.get("research", {}))

    @property
    def company_name(self) -> str:
        return f"{self.company['name']} ({self.company['ticker']})" if self.company else ""


async def plan_research(options: ResearchOptions, config: Config) -> Casting:
    """Settle the sources, and say who will be contacted. Raises UsageError."""
    casting = Casting([])
    research = Research(
        as_of=options.as_of, allow_private=options.allow_private or config.search.allow_private
    )
    if options.web:
        engine = plan_search(config, casting)
        research = research.but(engine=engine.model_dump())
        casting.notices.append(
            f"Web queries go to {engine}, and the pages found are read. "
            "The queries are written from the thesis, never from your documents or facts."
        )
    for name, server in ({} if options.no_sources else config.sources).items():
        casting.notices.append(_server_notice(name, server))
        casting.key_variables += server.key_variables
        research = research.but(servers=research.servers | {name: server.model_dump(mode="json")})
    if options.ticker is not None:
        from rebut.corpus.sources.edgar import resolve_ticker
        from rebut.corpus.sources.edgar.client import NoContact

        try:
            research = research.but(company=await resolve_ticker(options.ticker))
        except NoContact as error:
            raise UsageError(str(error)) from None
        except SourceError as error:
            research = research.but(gaps=(f"SEC EDGAR could not be asked about {options.ticker}: {error}",))
        casting.notices += research.gaps or [
            f"The reported figures of {research.company_name} come from SEC EDGAR."
        ]
    casting.setup["research"] = research.model_dump(mode="json")
    return casting


def _server_notice(name: str, server: SourceConfig) -> str:
    if bool(server.command) == bool(server.url):
        raise UsageError(f"[sources.{name}] needs either a command or a url.", "Give it one of the two.")
    if server.headers if server.command else server.env:
        raise UsageError(f"In [sources.{name}], `headers` goes with a url, and `env` with a command.")
    if not server.tools:
        raise UsageError(
            f"[sources.{name}] lists no tools.", 'Name those that may be called: tools = ["search"]'
        )
    where = server.command[0] if server.command else urlsplit(str(server.url)).netloc
    return (
        f"The source '{name}' ({where}) will be asked about the thesis, with: {', '.join(server.tools)}. "
        "--no-sources leaves it out."
    )
