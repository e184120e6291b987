"""A company's reported figures from SEC EDGAR, each traced to its filing."""

import asyncio
import hashlib
import re
from datetime import date
from typing import Any

from rebut.core.source import Source
from rebut.corpus.sources import SourceError
from rebut.corpus.sources.edgar import client
from rebut.corpus.sources.edgar.accounts import Accounts
from rebut.corpus.sources.edgar.passages import passages_of
from rebut.system.errors import UsageError

_CIK = re.compile(r"(?:CIK[ :]*)?([0-9]{1,10})")
_HOW_TO_NAME = "Give the ticker of a company that files with the SEC, or its CIK number."
_MALFORMED = (AttributeError, KeyError, TypeError, ValueError)


async def resolve_ticker(ticker: str) -> dict[str, Any]:
    """The `cik`, `name` and `ticker` of the one company that is meant."""
    wanted = ticker.strip().removeprefix("$").upper()
    if not wanted:
        raise UsageError("The ticker is empty.", _HOW_TO_NAME)
    companies = await _companies()
    if number := _CIK.fullmatch(wanted):
        return await _by_cik(int(number[1]), companies)
    matches = [company for company in companies if _spelling(company["ticker"]) == _spelling(wanted)]
    if len({company["cik"] for company in matches}) > 1:
        raise UsageError(f"The ticker '{ticker}' is ambiguous: {_listed(matches)}.", "Give the CIK instead.")
    if matches:
        return matches[0]
    word = re.compile(rf"{re.escape(wanted)}\b")
    near = [c for c in companies if word.match(c["ticker"].upper()) or word.match(c["name"].upper())]
    raise UsageError(
        f"SEC EDGAR lists no ticker '{ticker}'.", f"Did you mean {_listed(near)}?" if near else _HOW_TO_NAME
    )


async def company_facts(company: dict[str, Any], as_of: date | None) -> list[Source]:
    """Nothing that was filed after `as_of` is used."""
    cik, name = int(company["cik"]), company["name"]
    answer = await client.facts(cik)
    if not answer or not answer.get("facts"):  # some filers have a file with nothing in it
        raise SourceError(
            f"SEC EDGAR has no XBRL figures for {name.rstrip('.')}.", "Add its reports with --files."
        )
    try:
        if int(answer["cik"]) != cik:
            raise SourceError(f"SEC EDGAR sent the figures of CIK {answer['cik']} for {name} (CIK {cik}).")
        accounts = await asyncio.to_thread(Accounts, answer["facts"], as_of)
    except _MALFORMED as error:
        raise client.malformed() from error
    if not (accounts.years or accounts.quarters):
        when = f" filed on or before {as_of}" if as_of else ""
        raise SourceError(
            f"SEC EDGAR has no US GAAP or IFRS statements of {name}{when}.", "Add its reports with --files."
        )
    passages = passages_of(accounts)
    text = "\n".join(passage.locator + passage.text for passage in passages)
    return [
        Source(
            id="",
            name=f"SEC EDGAR: {name} ({company.get('ticker') or f'CIK {cik}'})",
            sha256=hashlib.sha256(text.encode()).hexdigest(),
            kind="edgar",
            url=client.facts_url(cik),
            date=accounts.last_filed.isoformat(),
            passages=passages,
        )
    ]


async def _companies() -> list[dict[str, Any]]:
    try:
        companies = [
            {"cik": int(row["cik_str"]), "name": str(row["title"]), "ticker": str(row["ticker"])}
            for row in (await client.tickers()).values()
        ]
    except _MALFORMED as error:
        raise client.malformed() from error
    if not companies:
        raise client.malformed()
    return companies


async def _by_cik(cik: int, companies: list[dict[str, Any]]) -> dict[str, Any]:
    if listed := next((company for company in companies if company["cik"] == cik), None):
        return listed
    answer = await client.facts(cik)  # a delisted company, or an issuer of bonds, has no ticker
    if not answer or not answer.get("entityName"):
        raise UsageError(f"SEC EDGAR has no figures under the CIK {cik}.", _HOW_TO_NAME)
    return {"cik": cik, "name": str(answer["entityName"]), "ticker": ""}


def _spelling(ticker: str) -> str:
    return re.sub(r"[./ ]", "-", ticker.upper())


def _listed(companies: list[dict[str, Any]]) -> str:
    return " or ".join(f"{c['ticker']} ({c['name']}, CIK {c['cik']})" for c in companies[:5])
