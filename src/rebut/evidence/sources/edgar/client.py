"""Requests to the SEC, within its rules for automated access."""

import asyncio
import json
import os
import threading
import time
from importlib import import_module
from typing import TYPE_CHECKING, Any

from rebut import __version__
from rebut.evidence.sources import SourceError

if TYPE_CHECKING:
    import httpx2

_ATTEMPTS = 3
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 5.0
_DEADLINE = 60.0
_SPACING = 0.125  # the SEC allows ten requests a second


class _Pace:
    """Spaces the requests of all the runs in this process."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._free_at = 0.0

    async def wait(self) -> None:
        with self._lock:
            now = time.monotonic()
            turn = max(now, self._free_at)
            self._free_at = turn + _SPACING
        await asyncio.sleep(turn - now)


_pace = _Pace()


def facts_url(cik: int) -> str:
    return f"{_base('https://data.sec.gov')}/api/xbrl/companyfacts/CIK{cik:010d}.json"


async def facts(cik: int) -> dict[str, Any] | None:
    return await _get(facts_url(cik))


async def tickers() -> dict[str, Any]:
    answer = await _get(f"{_base('https://www.sec.gov')}/files/company_tickers.json")
    if answer is None:
        raise SourceError(
            "SEC EDGAR's list of tickers was not found.", "Check REBUT_EDGAR_URL, if it is set."
        )
    return answer


def malformed() -> SourceError:
    return SourceError("SEC EDGAR's answer is not in its usual form.", "Try again later.")


def _base(default: str) -> str:
    return os.environ.get("REBUT_EDGAR_URL", "").strip().rstrip("/") or default


def _contact() -> str:
    """A header holds one line of ASCII."""
    return " ".join(os.environ.get("REBUT_EDGAR_CONTACT", "").encode("ascii", "ignore").decode().split())


async def _get(url: str) -> dict[str, Any] | None:
    """None if there is no such file."""
    response = await _request(url)
    status = response.status_code
    if status == 404:
        return None
    if status == 403:
        raise SourceError(
            "SEC EDGAR refused the request (HTTP 403).",
            "Check that REBUT_EDGAR_CONTACT holds your name and email address, or try again in ten minutes."
            if _contact()
            else "It asks who is calling: set REBUT_EDGAR_CONTACT to your name and email address.",
        )
    if status != 200:
        raise SourceError(f"SEC EDGAR answered HTTP {status}.", "Try again later.")
    try:
        answer = await asyncio.to_thread(json.loads, response.content)
    except ValueError as error:
        raise malformed() from error
    if not isinstance(answer, dict):
        raise malformed()
    return answer


async def _request(url: str) -> "httpx2.Response":
    await asyncio.to_thread(import_module, "httpx2")
    import httpx2

    headers = {"User-Agent": f"rebut/{__version__} {_contact()}".strip()}
    http = await asyncio.to_thread(httpx2.AsyncClient, headers=headers, timeout=20, follow_redirects=True)
    try:
        async with http, asyncio.timeout(_DEADLINE):
            for attempt in range(_ATTEMPTS):
                await _pace.wait()
                response = await http.get(url)
                if attempt == _ATTEMPTS - 1 or not (response.status_code == 429 or response.is_server_error):
                    break
                asked = response.headers.get("Retry-After", "")
                wait = int(asked) if asked.isdecimal() else _FIRST_WAIT * 2**attempt
                if wait > _LONGEST_WAIT:  # to call sooner would only prolong a block
                    break
                await asyncio.sleep(wait)
            return response
    except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError) as error:
        raise SourceError(
            f"SEC EDGAR could not be reached: {str(error).rstrip('.') or 'it did not answer in time'}.",
            "Check the network, and REBUT_EDGAR_URL if it is set.",
        ) from error
