"""A contrast is a weighted sum of models' scores: a difference, a step, an effect or a claim."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from pipeline.analysis.results import ByPassage, Result, Slice
from pipeline.analysis.stats.comparison import why_not_comparable
from pipeline.analysis.stats.intervals import Estimate, Term, weighted_sum
from pipeline.analysis.stats.seed_noise import (
    SeedNoise,
    Spread,
    between_seeds,
    left_by_effects,
    pooled,
)

Weights = Mapping[Result, float]
Part = str | Slice  # of the questions; the paper's three go by their names


class GridFraction(NamedTuple):
    """A fraction of a grid, all run. What its main effects leave unexplained measures its noise."""

    results: Sequence[Result]
    levels: Sequence[tuple[int, ...]]  # of each result


def _summed(result: Result, metric: str, part: Part) -> ByPassage:
    summed = result.by_passage(metric, part)
    assert summed  # its rows are those of a result that has some
    return summed


def _body(result: Result) -> str | None:
    """None for a system that was trained elsewhere."""
    return None if result.added else result.summary.parameters.network.body


class Estimator:
    """Estimates contrasts, each model's seed noise being pooled with that of its like in `results`.

    `fraction_with` gives the fraction of a grid that holds all of some results, if there is one.
    """

    def __init__(
        self,
        results: Iterable[Result] = (),
        fraction_with: Callable[[Iterable[Result]], GridFraction | None] = lambda _: None,
    ) -> None:
        self._lenders = [r for r in results if len(r.records) > 1 and r.is_todays_model]
        self.fraction_with = fraction_with
        self._spread = cache(lambda result, *measure: between_seeds(*_summed(result, *measure)))
        self._pool = cache(lambda lenders, *own: pooled(*(self._spread(r, *own) for r in lenders)))
        self.lenders_to = cache(self._find_lenders)
        self._estimates: dict[Hashable, Estimate | None] = {}

    def _find_lenders(self, result: Result) -> tuple[Result, ...]:
        """Those with its body, since one body can be far noisier than another. Only a model that
        has no seeds of its own to go by makes do with others."""
        fitting = tuple(own for own in self._lenders if not why_not_comparable(result, own))
        alike = tuple(own for own in fitting if _body(own) == _body(result))
        return alike or ((result,) if len(result.records) > 1 else fitting)

    def noise_of(self, result: Result, metric: str = "f1", part: Part = "full") -> SeedNoise | None:
        pool = self._pool(self.lenders_to(result), metric, part)
        return SeedNoise(self._spread(result, metric, part), pool) if pool else None

    def _unexplained(self, weights: Weights, metric: str, part: Part) -> Spread | None:
        fraction = self.fraction_with(weights)
        if not fraction:
            return None
        summed = [_summed(result, metric, part) for result in fraction.results]
        # The contrast itself is fitted too, or a large interaction would pass for its own noise.
        own = [weights.get(result, 0) for result in fraction.results]
        effects = np.column_stack([fraction.levels, own])
        return left_by_effects([each.totals for each in summed], summed[0].sizes, effects)

    def _noises(self, weights: Weights, metric: str, part: Part) -> list[SeedNoise | None]:
        unexplained = self._unexplained(weights, metric, part)
        if not unexplained:
            return [self.noise_of(result, metric, part) for result in weights]
        alike = {r: None for own in weights for r in self.lenders_to(own) if _body(r) == _body(own)}
        pool = pooled(unexplained, self._pool(tuple(alike), metric, part))
        assert pool
        spreads = (self._spread(result, metric, part) for result in weights)
        return [SeedNoise(pooled(unexplained, spread), pool) for spread in spreads]

    def _estimate(self, weights: Weights, metric: str, part: Part) -> Estimate | None:
        first = next(iter(weights)).by_passage(metric, part)
        if first is None:
            return None
        totals = (_summed(result, metric, part).totals for result in weights)
        terms = map(Term, weights.values(), totals, self._noises(weights, metric, part))
        return weighted_sum(list(terms), first.sizes)

    def estimate(self, weights: Weights, metric: str, part: Part) -> Estimate | None:
        """None where the part has no questions."""
        key = frozenset(weights.items()), metric, part
        if key not in self._estimates:
            self._estimates[key] = self._estimate(weights, metric, part)
        return self._estimates[key]

    def contrast(self, name: str, terms: Sequence[tuple[float, Result | None]]) -> "Contrast":
        """In F1 on all the questions. None stands for a model that has not been run."""
        if problem := why_not_comparable(*[result for _, result in terms] or [None]):
            return Contrast(name, {}, self, problem)
        # A model that is there twice is one set of runs, and its noise may cancel.
        weights: dict[Result, float] = defaultdict(float)
        for weight, result in terms:
            assert result
            weights[result] += weight
        return Contrast(name, dict(weights), self)

    def difference(self, name: str, before: Result | None, after: Result | None) -> "Contrast":
        return self.contrast(name, [(-1, before), (1, after)])


@dataclass(frozen=True, eq=False)
class Contrast:
    name: str
    weights: Weights
    estimator: Estimator
    problem: str | None = None  # why its models cannot be compared, and it has no estimate
    metric: str = "f1"
    part: Part = "full"
    counted: Estimate | None = None  # the estimate of a `metric` that is no score

    def on(self, metric: str = "f1", part: Part = "full") -> "Contrast":
        """The same sum of another score, or on a part of the questions."""
        return replace(self, metric=metric, part=part)

    @property
    def estimate(self) -> Estimate | None:
        if self.counted or self.problem:
            return self.counted
        return self.estimator.estimate(self.weights, self.metric, self.part)

    @cached_property
    def figure(self) -> Hashable:
        """Equal for two contrasts that are one figure, whatever their names and directions."""
        both_ways = frozenset(
            frozenset((result, round(sign * weight, 9)) for result, weight in self.weights.items())
            for sign in (1, -1)
        )
        return both_ways, self.metric, self.part if isinstance(self.part, str) else self.part.name
