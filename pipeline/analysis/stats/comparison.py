"""Pairs models question by question, and estimates the differences between them."""

from collections.abc import Iterable, Sequence
from functools import cache

from pipeline.analysis.results import ByPassage, Result, Slice
from pipeline.analysis.stats.intervals import (
    Estimate,
    SeedNoise,
    Term,
    contrast,
    pooled,
    seed_noise,
)
from pipeline.core.errors import UserError
from pipeline.records.agreement import OTHER_QUESTIONS, why_unpaired

Terms = Sequence[tuple[float, Result]]

NOT_RUN = "not run"


def why_not_comparable(*results: Result | None) -> str | None:
    """What a table shows in place of a figure, if these models cannot be compared."""
    present = [result for result in results if result]
    if len(present) < len(results):
        return NOT_RUN
    distinct = {result.pairing_key: result.representative for result in present}
    if len(distinct) <= 1:
        return None
    # Against a record that knows its answers, if any does: an unknown hash differs from none.
    first = max(distinct.values(), key=lambda record: bool(record.summary.answers_hash))
    return next(filter(None, (why_unpaired(first, other) for other in distinct.values())), None)


def require_comparable(*results: Result) -> None:
    if reason := why_not_comparable(*results):
        names = " and ".join(result.model for result in results)
        scored = "different questions" if reason == OTHER_QUESTIONS else "against different answers"
        raise UserError(f"{names} scored {scored}, so they cannot be compared; run both again")


def same_test_set(*results: Result) -> bool:
    """False if their test scores are known to come from different files."""
    sizes = {test.questions for result in results for test in result.tests if test.questions}
    return len(sizes) <= 1 and len({own for r in results for own in r.test_hashes}) <= 1


def gain(baseline: Result, other: Result) -> Terms:
    return [(-1, baseline), (1, other)]


def _summed(result: Result, metric: str, part: str | Slice) -> ByPassage:
    summed = result.by_passage(metric, part)
    assert summed  # its rows are those of a result that has some
    return summed


def _own_noise(result: Result, metric: str, part: str | Slice) -> SeedNoise:
    return seed_noise(*_summed(result, metric, part))


def _body(result: Result) -> str | None:
    """None for a system that was trained elsewhere."""
    return None if result.added else result.summary.parameters.network.body


class Estimator:
    """Estimates differences. A model with one seed borrows the seed noise of those among `results`
    that have several, scored the same questions and were trained here. If some of those have its
    body, it borrows only theirs, since one body can be far noisier than another."""

    def __init__(self, results: Iterable[Result]) -> None:
        self._lenders: dict[str, Result] = {}
        for result in sorted(results, key=lambda result: len(result.records)):
            if len(result.records) > 1 and not result.added:
                self._lenders[result.model] = result  # given twice, the one with more seeds
        self._own_noise = cache(_own_noise)
        self._lenders_by_key: dict[object, tuple[Result, ...]] = {}
        self._pooled = cache(self._pool)

    def lenders_to(self, result: Result) -> tuple[Result, ...]:
        key = result.pairing_key, _body(result)
        if key not in self._lenders_by_key:
            fitting = [r for r in self._lenders.values() if not why_not_comparable(result, r)]
            alike = [lender for lender in fitting if _body(lender) == _body(result)]
            self._lenders_by_key[key] = tuple(alike or fitting)
        return self._lenders_by_key[key]

    def _pool(
        self, lenders: tuple[Result, ...], metric: str, part: str | Slice
    ) -> SeedNoise | None:
        noises = [self._own_noise(lender, metric, part) for lender in lenders]
        return pooled(noises) if noises else None

    def _noise(self, result: Result, metric: str, part: str | Slice) -> SeedNoise | None:
        if len(result.records) > 1:
            return self._own_noise(result, metric, part)
        return self._pooled(self.lenders_to(result), metric, part)

    def estimate(
        self, terms: Terms, metric: str = "f1", part: str | Slice = "full"
    ) -> Estimate | None:
        """A weighted sum of the models' scores. None where the slice has no questions."""
        require_comparable(*(result for _, result in terms))
        measure = metric, part
        first = terms[0][1].by_passage(*measure)
        if first is None:
            return None
        # A model that is there twice is one set of runs, and its noise may cancel.
        weights = {result: 0.0 for _, result in terms}
        for weight, result in terms:
            weights[result] += weight
        weighted = [
            Term(weight, _summed(result, *measure).totals, self._noise(result, *measure))
            for result, weight in weights.items()
        ]
        return contrast(weighted, first.sizes)
