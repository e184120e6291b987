"""An answer's text is the verdict, and fits any host."""

import json
import os

from tests.support.mcp_host import over_http
from tests.support.stress import FORGED, MEMO, SALES, SOUND, THESIS, seat_stress

LIMIT = 20_000
ITEM = "id side kind claim evidence figures support challenged challenge stance answer mitigant ruling reason"
RESULT = """surviving_thesis view synthesis recommendation condition bear_recommendation killer_risks confidence
checks data_gaps caveats tally scenarios catalysts precedents counter_comparables turning_points"""
CITATION = "claim quote status checked source name passage locator page found problems"


async def test_answers_lead_with_the_verdict_and_keep_their_warnings_however_long(sandbox):
    seat_stress(sandbox, arguments__1__evidence=[FORGED])
    sandbox.agent("wordy", "Sell. " + "売り時です。" * 9000)
    async with over_http(sandbox.folder, dict(os.environ)) as client:
        heard = []

        async def progress(step, total, message):
            heard.append(message)

        async def call(tool, **arguments):
            called = await client.call_tool(tool, arguments, progress_callback=progress)
            assert not called.is_error and len(called.content[0].text.encode()) < LIMIT
            return called.content[0].text, called.structured_content

        text, fields = await call("debate_thesis", subject=THESIS, files=["memo.txt"])
        for words in ("Earnings grow only if", "for two quarters", FORGED["quote"], *SOUND["data_gaps"]):
            assert words in text
        assert any("Auditing: market is reading" in line for line in heard)
        whole, result = sandbox.record()["result"], fields["result"]
        assert set(RESULT.split()) <= set(result) and set(ITEM.split()) <= set(result["ledger"][0])
        kept, stored = (each["ledger"][0]["evidence"][0] for each in (result, whole))
        assert all(kept[field] == stored[field] for field in CITATION.split())
        assert len(json.dumps(result)) < len(json.dumps(whole))

        for options in ({}, {"no_summary": True}):
            text, fields = await call("ask", subject="Sell?", agents=["wordy"], **options)
            assert "Sell. 売り" in text and "Cut here" in text and fields["resource"] in text
            assert len(fields["turns"][0]["text"]) > 50_000
            assert options == {} or list(fields)[-1] == "turns"  # where a host's cut costs least

        rows = [{"quote": SALES["quote"]}] * 300 + [{"id": "last", "quote": FORGED["quote"]}]
        text, fields = await call("check_citations", citations=rows, documents=[{"name": "m", "text": MEMO}])
        assert text.startswith("300 of 301") and '"id":"last","status":"not_found"' in text
        assert len(fields["results"]) == 301
