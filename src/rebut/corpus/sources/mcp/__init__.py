"""An MCP server as a source of facts, limited to the tools that the user listed."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from rebut.core.source import Source
from rebut.corpus.sources import SourceError
from rebut.corpus.sources.mcp.connection import Connection
from rebut.corpus.sources.mcp.results import sources_of

if TYPE_CHECKING:
    from mcp import Client

Tool = tuple[str, str, dict[str, Any]]  # name, description and input schema
T = TypeVar("T")

_START_SECONDS = 60.0  # npx and uvx may download the server first
_CALL_SECONDS = 120.0
_MOST_PAGES = 100


class McpServer:
    """An async context manager. Any task may enter it, call it or leave it."""

    def __init__(self, name: str, settings: dict[str, Any], folder: str, logins: Path | None = None) -> None:
        self.name = name
        self.missing: tuple[str, ...] = ()  # listed tools that the server lacks; known after `tools`
        self._listed = tuple(dict.fromkeys(settings.get("tools") or ()))
        self._connection = Connection(name, settings, folder, logins)

    async def __aenter__(self) -> Self:
        await self._connection.open(_START_SECONDS)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._connection.close()

    async def tools(self) -> list[Tool]:
        offered = await self._ask("list its tools", _all_tools)
        self.missing = tuple(name for name in self._listed if name not in offered)
        if len(self.missing) == len(self._listed):
            cause = (
                f"has none of the tools {', '.join(self._listed)}" if self._listed else "has no tools listed"
            )
            raise SourceError(
                f"The source '{self.name}' {cause}.",
                f"Set `tools` under [sources.{self.name}]. The server offers: {', '.join(offered) or 'nothing'}.",
            )
        return [offered[name] for name in self._listed if name in offered]

    async def call(self, tool: str, arguments: dict[str, Any], as_of: date | None) -> list[Source]:
        if tool not in self._listed:
            raise SourceError(
                f"The tool '{tool}' is not listed for the source '{self.name}'.",
                f"Its listed tools are: {', '.join(self._listed) or 'none'}.",
            )
        result = await self._ask(f"run '{tool}'", lambda client: client.call_tool(tool, arguments))
        try:
            sources = await asyncio.to_thread(sources_of, f"{self.name}: {tool}", arguments, result, as_of)
        except SourceError as error:
            cause = self._connection.redact(str(error))
            raise SourceError(f"The tool '{tool}' of the source '{self.name}' {cause}") from None
        except RecursionError:
            raise SourceError(
                f"The tool '{tool}' of the source '{self.name}' nests its JSON too deep."
            ) from None
        return list(map(self._connection.redact.without_keys, sources))

    async def _ask(self, task: str, request: Callable[["Client"], Awaitable[T]]) -> T:
        client = self._connection.client
        if client is None:
            raise SourceError(f"The source '{self.name}' is not connected.")
        try:
            async with asyncio.timeout(_CALL_SECONDS):
                return await request(client)
        except Exception as error:  # the SDK passes on the errors of its transports and validators
            raise self._connection.failure(task, error) from error


async def _all_tools(client: "Client") -> dict[str, Tool]:
    tools: dict[str, Tool] = {}
    cursor = None
    for _ in range(_MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools |= {tool.name: (tool.name, tool.description or "", tool.input_schema) for tool in page.tools}
        if not (cursor := page.next_cursor):
            break
    return tools
