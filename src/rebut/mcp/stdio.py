"""Serves one host over stdin and stdout, until stdin ends."""

import json
import os
import re
from collections.abc import AsyncIterator, Iterator
from typing import Any, cast

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from rebut.mcp.limits import MOST_REQUEST_BYTES, TOO_LARGE
from rebut.system.tasks import read_in_thread

_ID = rb'"id"\s*:\s*(-?[1-9]\d{0,17}|0|"[\w.:-]*")\s*'
_EDGE = 400


async def serve_stdio(server: Server[Any]) -> None:
    async def lines() -> AsyncIterator[str]:
        async for message in read_in_thread(_messages()):
            if isinstance(message, str):
                yield message
            else:
                await outgoing.send(SessionMessage(message))

    try:
        # The SDK's own reader has no limit, and a signal cannot stop it. It only iterates over its file.
        async with stdio_server(stdin=cast(Any, lines())) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
    except* BrokenPipeError:
        pass  # the host has gone, which is the same as the end of stdin


def _messages() -> Iterator[str | types.JSONRPCError]:
    """Each line of stdin, or the reply to one that is too long to keep."""
    with os.fdopen(os.dup(0), "rb") as stdin:  # Python would wait for sys.stdin's lock at exit
        while line := stdin.readline(MOST_REQUEST_BYTES + 1):
            if len(line) <= MOST_REQUEST_BYTES:
                yield line.decode(errors="replace")
                continue
            head, tail = line[:_EDGE].partition(b'"params"')[0], line[-_EDGE:]
            while not tail.endswith(b"\n") and (more := stdin.readline(1 << 16)):
                tail = (tail + more)[-_EDGE:]
            # A client writes the id before the parameters or after them, and waits for a reply that has it.
            found = re.search(_ID + b",", head) or re.search(_ID + rb'(,\s*"jsonrpc"[^{}]*)?}\s*$', tail)
            error = types.ErrorData(code=types.INVALID_REQUEST, message=TOO_LARGE)
            yield types.JSONRPCError(jsonrpc="2.0", id=json.loads(found[1]) if found else None, error=error)
