from tests.support.desk import of_type

NOTES = "Net sales rose 12% to $4.2 million in the year.\nThe lease on the depot will not be renewed.\n"
TURN = (
    'Sales reached $4.2 million [S1.9: "Net sales rose 12% to $4.2 million"]. '
    'Sales rose a lot [S1.1: "Net sales rose 21% to $4.2 million in the year"]. '
    'Sales were $42 million [S1.1: "rose 12% to $4.2 million"]. '
    'Staff are happy [S1.1: "morale has never been higher"].'
)


def test_each_citation_is_checked_shown_and_passed_on(desk):
    desk.write("notes.txt", NOTES)
    desk.agent("one", TURN)
    output = desk.run("-s", "Invest?", "-t", "2", "--files", "notes.txt").stdout
    citations = desk.record()["turns"][0]["citations"]
    assert [found["status"] for found in citations] == ["verified", "altered", "unsupported", "not_found"]
    assert (citations[0]["passage"], citations[0]["locator"], citations[0]["checked"]) == (
        "S1.1",
        "lines 1-2",
        "figures",
    )
    for view in (output, desk.report()):
        assert (
            "≠ altered" in view and "✗ not found" in view and "The source says: “Net sales rose 12%" in view
        )
    opening, *later = (call["prompt"] for call in desk.calls())
    assert "[S1.1] lines 1-2" in opening and "Citing the documents" in opening
    assert len(later) == 2 and all("1 of 4 verified" in prompt and "- altered:" in prompt for prompt in later)


def test_ask_tells_the_summary_and_a_citation_of_no_document_is_not_found(desk):
    desk.write("notes.txt", NOTES)
    desk.agent("one", TURN)
    desk.run("ask", "Invest?", "--files", "notes.txt")
    assert "1 of 4 verified" in desk.calls()[-1]["prompt"]
    events = desk.events("ask", "Invest?")
    assert {
        found["status"] for event in of_type(events, "turn_finished") for found in event["citations"]
    } == {"not_found"}
    assert "Citing" not in desk.calls()[-1]["prompt"]


def test_both_sides_searches_fill_one_fact_base_that_survives_a_resume(desk):
    filler = [f"Depot {n} keeps the usual hours and serves district {n * 7}. " * 12 for n in range(80)]
    filler[30], filler[70] = "Backlog doubled. " * 40, "A covenant was breached. " * 30
    path = desk.write("long.txt", "\n\n".join(filler))
    desk.agent("one", "backlog", 'Depots are open [S1: "Depot 79 keeps the usual hours"].')
    desk.agent("two", "1. covenant breach", {"exit": 1}, "No.", context_tokens=3000)
    desk.run("-s", "Invest?", "-t", "2", "--files", "long.txt", code=1)
    path.unlink()
    desk.run("resume", "last")
    documents = {call["prompt"].split("The subject:")[0] for call in desk.calls()[2:]}
    assert len(desk.calls()) == 6 and len(documents) == 1
    assert all(
        "Backlog doubled" in text and "covenant was" in text and "Depot 79" not in text for text in documents
    )
    record = desk.record()
    assert [turn["key"] for turn in record["turns"]] == ["turn.1", "turn.2", "summary"]
    assert [turn["text"] for turn in record["preparation"]] == ["backlog", "1. covenant breach"]
    assert record["turns"][0]["citations"][0]["status"] == "verified"
    assert "passages of long.txt" in desk.report()
