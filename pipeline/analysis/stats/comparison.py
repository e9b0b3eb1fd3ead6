"""Differences between models, with their intervals and their causes."""

import json
from collections.abc import Sequence
from typing import Any

from pipeline.analysis.results import Result, differences
from pipeline.analysis.stats.bootstrap import Interval, contrast
from pipeline.core.errors import UserError

Terms = Sequence[tuple[float, Result]]

ONE_SEED = "With one seed, an interval covers the choice of passages and leaves out training noise."


def comparable(*results: Result) -> bool:
    return len({result.metrics["questions_hash"] for result in results}) == 1


def require_comparable(*results: Result) -> None:
    if not comparable(*results):
        names = " and ".join(result.model for result in results)
        raise UserError(f"{names} scored different questions, so they cannot be compared")


def estimate(terms: Terms, metric: str = "f1", slice_name: str = "full") -> Interval | None:
    """None where the slice has no questions."""
    require_comparable(*(result for _, result in terms))
    first = terms[0][1]
    passages = first.questions["passage"].to_numpy()[first.rows_in(slice_name)]
    if not len(passages):
        return None
    return contrast([(w, result.scores(metric, slice_name)) for w, result in terms], passages)


def gain(baseline: Result, other: Result) -> Terms:
    return [(-1, baseline), (1, other)]


def two_by_two(neither: Result, first: Result, second: Result, both: Result) -> list[Terms]:
    """Each factor's effect, averaged over the other's two levels; then their interaction."""
    results = (neither, first, second, both)
    weights = ((-0.5, 0.5, -0.5, 0.5), (-0.5, -0.5, 0.5, 0.5), (1, -1, -1, 1))
    return [list(zip(row, results, strict=True)) for row in weights]


def what_differs(a: Result, b: Result) -> dict[str, tuple[Any, Any]]:
    def causes(result: Result) -> dict[str, Any]:
        return result.metrics["parameters"] | {
            "training questions": result.metrics["training_hash"][:8]
        }

    return differences(causes(a), causes(b))


def describe(differs: dict[str, tuple[Any, Any]]) -> list[str]:
    return [f"{key}: {_change(old, new)}" for key, (old, new) in differs.items()]


def _change(old: Any, new: Any) -> str:
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        pairs = [(a, b) for a, b in zip(old, new, strict=True) if a != b]
    else:
        pairs = [(old, new)]
    return ", ".join(f"{_plain(a)} → {_plain(b)}" for a, b in pairs)


def _plain(value: Any) -> str:
    return value if isinstance(value, str) else "none" if value is None else json.dumps(value)


def caveats(*results: Result) -> list[str]:
    notes = [
        f"{result.model} is stale: since its run, {', '.join(result.stale_in)} changed."
        for result in results
        if result.stale_in
    ]
    return notes + [ONE_SEED] * any(len(result.records) == 1 for result in results)
