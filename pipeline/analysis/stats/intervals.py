"""A weighted sum of models' scores, with its interval over both passages and seeds.

Each side of the interval is as wide as

    √( (t × error over passages)² + Σ t² × weight² × seed variance / seeds )

where the sum is over the models, and each t is Student's at its own degrees of freedom.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from pipeline.analysis.stats.bootstrap import PassageError, passage_error
from pipeline.analysis.stats.seed_noise import SeedNoise

ALPHA = 0.05
# Every model has several seeds; one has a single seed, and its noise is assumed; or none is known.
NoiseSource = Literal["measured", "borrowed", "unknown"]
Level = np.ndarray | float  # the chance that an interval misses the truth


class Interval(NamedTuple):
    delta: float
    low: float
    high: float


class Term(NamedTuple):
    """One model's part in the sum."""

    weight: float
    totals: np.ndarray  # [..., seeds, passages]: the summed scores of each passage's questions
    noise: SeedNoise | None


class SeedShare(NamedTuple):
    """One model's part in the variance over seeds."""

    weight: float
    seeds: int
    noise: SeedNoise
    further_seeds: int | None = None  # that are only thought of, in `Estimate.with_seeds`

    @property
    def variance(self) -> np.ndarray:
        if self.further_seeds is None:
            return self.weight**2 * self.noise.variance() / self.seeds
        # A seed's luck on single passages is then no longer in the passages' error.
        of_a_run = np.maximum(
            self.noise.variance(self.further_seeds), self.noise.interaction_variance
        )
        return self.weight**2 * of_a_run / (self.seeds + self.further_seeds)


def _welch(variances: Sequence[np.ndarray], degrees_of_freedom_of_each: int) -> np.ndarray:
    """The degrees of freedom of a sum of variances that were measured apart."""
    parts = np.stack(variances) + 1e-30  # seeds may agree exactly
    return degrees_of_freedom_of_each * parts.sum(axis=0) ** 2 / np.square(parts).sum(axis=0)


def _critical(degrees_of_freedom: np.ndarray | float, alpha: Level) -> np.ndarray:
    return special.stdtrit(degrees_of_freedom, 1 - alpha / 2)


@dataclass(frozen=True)
class Estimate:
    """Its arrays may have further axes in front, so that a simulation has many studies at once."""

    delta: np.ndarray
    passages: PassageError
    seed_noise: NoiseSource = "measured"
    shares: Sequence[SeedShare] = ()
    # The share of the passages' variance that is no luck of a seed, and outlasts any number.
    passage_share: np.ndarray | float = 1.0
    limit: float = np.inf  # no difference can be larger

    def _seed_margin(self, alpha: Level) -> np.ndarray:
        variances: dict[int, list[np.ndarray]] = defaultdict(list)  # by pool
        degrees_of_freedom: Counter[int] = Counter()
        for share in self.shares:
            pool = id(share.noise.pool)
            variances[pool].append(share.variance)
            degrees_of_freedom.setdefault(pool, share.noise.pool.degrees_of_freedom)
            degrees_of_freedom[pool] += share.further_seeds or 0
        # Welch's method joins only pools of one size. Across sizes it is too narrow whenever the
        # seeds of the smaller pool agree by chance.
        squared = np.zeros_like(self.delta)
        for size in set(degrees_of_freedom.values()):
            alike = [
                np.sum(variances[p], 0) for p, own in degrees_of_freedom.items() if own == size
            ]
            squared = squared + _critical(_welch(alike, size), alpha) ** 2 * np.sum(alike, axis=0)
        return np.sqrt(squared)

    def too_few_differ(self, alpha: Level) -> np.ndarray:
        """Whether a sign test would fail even if every passage that differs had the same sign."""
        return np.asarray(2.0 ** (1 - self.passages.differing) > alpha)

    def ends(self, alpha: Level = ALPHA) -> tuple[np.ndarray, np.ndarray]:
        over_seeds = self._seed_margin(alpha)

        def margin(error: np.ndarray) -> np.ndarray:
            over_passages = _critical(self.passages.degrees_of_freedom, alpha) * error
            both = np.hypot(np.sqrt(self.passage_share) * over_passages, over_seeds)
            return np.maximum(both, over_passages)

        low = np.maximum(self.delta - margin(self.passages.below), -self.limit)
        high = np.minimum(self.delta + margin(self.passages.above), self.limit)
        may_be_zero = self.too_few_differ(alpha)
        return np.where(may_be_zero, low.clip(max=0), low), np.where(
            may_be_zero, high.clip(0), high
        )

    @property
    def interval(self) -> Interval:
        """At 95%."""
        return Interval(float(self.delta), *map(float, self.ends()))

    @property
    def has_enough_passages(self) -> bool:
        return bool(np.isfinite(self.passages.below).all())

    def excludes_zero(self, alpha: Level) -> np.ndarray:
        low, high = self.ends(alpha)
        rounding = 1e-9
        return (low > rounding) | (high < -rounding)

    def lies_within(self, margin: float, alpha: Level) -> np.ndarray:
        low, high = self.ends(alpha)
        return (low > -margin) & (high < margin)

    def with_seeds(self, seeds: int) -> "Estimate":
        """What it would be if each model had at least this many, and they varied as now."""
        shares = [own._replace(further_seeds=max(seeds - own.seeds, 0)) for own in self.shares]
        kept, error = np.sqrt(self.passage_share), self.passages
        passages = error._replace(below=kept * error.below, above=kept * error.above)
        return replace(self, shares=shares, passages=passages, passage_share=1.0)


def weighted_sum(terms: Sequence[Term], sizes: np.ndarray) -> Estimate:
    """Of models' mean scores, in percent. The weights add up to zero.

    Passages are paired between the models. Seeds are not: one number is no link between two
    networks.
    """
    totals = np.sum([term.weight * term.totals.mean(axis=-2) for term in terms], axis=0)
    error = passage_error(totals, sizes)
    limit = 100 * sum(term.weight for term in terms if term.weight > 0)
    estimate = Estimate(totals.sum(axis=-1) / sizes.sum(), error, "unknown", limit=limit)
    shares = [SeedShare(t.weight, t.totals.shape[-2], t.noise) for t in terms if t.noise]
    if len(shares) < len(terms):
        return estimate
    of_seeds = np.sum([s.weight**2 * s.noise.interaction_variance / s.seeds for s in shares], 0)
    variance = np.square((error.below + error.above) / 2)
    return replace(
        estimate,
        seed_noise="borrowed" if any(share.seeds == 1 for share in shares) else "measured",
        shares=shares,
        passage_share=np.clip(1 - of_seeds / (variance + 1e-30), 0, 1),
    )


def percent_more(counts: np.ndarray, reference: np.ndarray) -> Estimate:
    """How much larger one total is than another. Both have a count a passage, and no seed noise."""
    extra = 100.0 * (counts - reference)
    return Estimate(extra.sum() / reference.sum(), passage_error(extra, reference))
