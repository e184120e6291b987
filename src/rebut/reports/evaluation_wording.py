"""An evaluation in words and tables, for the terminal and for its page."""

import math
from collections.abc import Iterator, Sequence

from rebut.core.printed import one_line
from rebut.core.types import Usage
from rebut.reports.wording import count, dollars
from rebut.scoring.evaluation import ALONE, Difference, Evaluation

_TITLES = {
    "vote": "Plain vote",
    "long_vote": "Vote with as many calls",
    "judge": "Debate with a judge",
    "free_mad": "Free-MAD",
    "one_model_vote": "One model, plain vote",
    "one_model_free_mad": "One model, Free-MAD",
    "weighted": "Weighted vote",
}
_FEW_QUESTIONS = 100


def title(method: str) -> str:
    return _TITLES.get(method) or f"{one_line(method.removeprefix(ALONE), 50)} alone"


def score_rows(evaluation: Evaluation) -> list[tuple[str, ...]]:
    """The first row is the headings. A column that is unknown throughout is left out."""
    headings = ("Method", "Right", "Accuracy", "95% interval", "No answer", "Calib. error")
    rows: list[tuple[str, ...]] = [(*headings, "Calls", "Tokens in", "Tokens out", "Cost")]
    for method, score in evaluation.scores.items():
        (low, high), error, usage = score.interval, score.calibration_error, score.usage
        accuracy = (count(score.right), f"{score.accuracy:.1%}", f"{100 * low:.1f} to {100 * high:.1f}")
        misses = (count(score.unanswered), "" if error is None else f"{100 * error:.1f}")
        spent = map(count, (score.calls, usage.input_tokens, usage.output_tokens))
        rows.append((title(method), *accuracy, *misses, *spent, dollars(usage.cost_usd)))
    known = [column for column in zip(*rows, strict=True) if set(column[1:]) != {"unknown"}]
    return list(zip(*known, strict=True))


def difference_rows(evaluation: Evaluation) -> list[tuple[str, ...]]:
    rows: list[tuple[str, ...]] = [("Comparison", "Won", "Lost", "Points", "95% interval", "Finding")]
    for each in evaluation.differences:
        low, high = each.interval
        points = (f"{100 * each.difference:+.1f}", f"{100 * low:+.1f} to {100 * high:+.1f}")
        rows.append((comparison(each), count(each.wins), count(each.losses), *points, finding(each)))
    return rows


def comparison(difference: Difference) -> str:
    return f"{title(difference.method)} vs {title(difference.against)}"


def finding(difference: Difference) -> str:
    return "within noise" if difference.within_noise else "better" if difference.difference > 0 else "worse"


def headline(evaluation: Evaluation) -> str:
    clear = [each for each in evaluation.differences if not each.within_noise]
    if not clear:
        return "Every difference is within noise: these questions do not show that any method is better."
    return " ".join(
        f"{title(each.method)} is {finding(each)} than {title(each.against)}, by {abs(100 * each.difference):.1f} points."
        for each in clear
    )


def notes(evaluation: Evaluation) -> Iterator[str]:
    if evaluation.unfinished:
        yield (
            f"Unfinished questions, left out: {evaluation.unfinished:,}. If they are the hard ones, every accuracy is "
            "too high. The same command goes on with them."
        )
    if len(evaluation.agents) == 2:
        yield "A tie goes to the first agent, so a plain vote of two gives its answer unless it abstains."
    if record := evaluation.track_record:
        weights = ", ".join(f"{one_line(agent, 50)} {weight:.2f}" for agent, weight in record.weights.items())
        yield f"Weights, learned on {record.questions:,} other questions: {weights}."
        if record.questions < _FEW_QUESTIONS:
            yield f"With fewer than {_FEW_QUESTIONS} questions to learn from, the weights and their confidence are rough."
    if "one_model_vote" in evaluation.scores:
        yield f"One model is {one_line(evaluation.agents[0], 50)} in every seat."
    if evaluation.calls:
        spent = Usage.total(evaluation.calls)
        tokens = "" if spent.output_tokens is None else f", {spent.output_tokens:,} tokens out"
        yield (
            "Each row counts the calls that its method needs. Shared calls were made once: "
            f"{len(evaluation.calls):,} in all{tokens}, cost {dollars(spent.cost_usd)}."
        )
    yield "The agent in the comparisons is the best with hindsight. Of many comparisons, one in 20 leaves the noise by luck."


def as_text(evaluation: Evaluation, name: str) -> str:
    return "\n\n".join(
        [
            f"Evaluation of {one_line(name)}: {len(evaluation.trials):,} questions scored",
            _aligned(score_rows(evaluation)),
            _aligned(difference_rows(evaluation)),
            "\n".join([headline(evaluation), *notes(evaluation)]),
        ]
    )


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows)


def ticks(values: Sequence[float]) -> list[int]:
    """Round percentages for an axis that holds all of `values`."""
    low, high = 100 * min(values), 100 * max(values)
    step = next((step for step in (1, 2, 5, 10, 20) if high - low <= 5 * step), 50)
    return list(range(math.floor(low / step) * step, math.ceil(high / step) * step + 1, step))
