"""A stress test that passes all seven checks, for tests to spoil one part at a time."""

MEMO = (
    "Net sales rose 12% to $4.2 million in the year.\n\n"
    "Operating margin was 16.1%, and guidance for next year is 14.7%.\n\n"
    "The lease on the depot will not be renewed.\n"
)
THESIS = "Acme keeps compounding earnings"
SALES = {"source": "S1.1", "quote": "Net sales rose 12% to $4.2 million"}
LEASE = {"source": "S1.1", "quote": "The lease on the depot will not be renewed"}
FORGED = {"source": "S1.1", "quote": "Every customer has signed for ten more years"}

SOUND = {
    "evidence": [SALES],
    "expression": "4.2 * (1 - 0.1)",
    "assumptions": [0.1],
    "arguments.0.claim": "Sales reached $4.2 million.",
    "arguments.1.claim": "The depot network is efficient.",
    "challenges.A2.evidence": [LEASE],
    "killer_risk.claim": "Losing the depot halts deliveries.",
    "A2.stance": "concede",
    "A2.answer": "Yes, but a second depot is ready.",
    "turning_points": [
        {"item": "A1", "what_happened": "Sales of $4.2 million went unrefuted."},
        {"item": "A2", "what_happened": "The bull gave up the depot network."},
    ],
    "surviving_thesis": "Earnings grow only if the margin stays above 14.7%.",
    "threshold": "Below 14.7% for two quarters",
    "data_gaps": ["The terms of the second depot's lease"],
    "conservative": 40,
    "optimistic": 60,
}


def seat_stress(sandbox, **changes):
    """`changes` use __ for the dots of a path. Returns the command's arguments."""
    given = SOUND | {path.replace("__", "."): value for path, value in changes.items()}
    sandbox.write("memo.txt", MEMO)
    for seat in ("bull", "bear", "market"):
        sandbox.agent(seat, {"fill": given})
    sandbox.defaults(bull="bull", bear="bear", market="market")
    return ("stress", THESIS, "--files", "memo.txt")


def item(result, name):
    return next(each for each in result["ledger"] if each["id"] == name)
