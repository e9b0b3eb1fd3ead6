"""A difference between models, with its interval over both passages and seeds.

An array may have further axes in front, so that a simulation estimates many studies at once.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from pipeline.analysis.stats.bootstrap import PassageError, passage_error

ALPHA = 0.05
NoiseSource = Literal["measured", "borrowed", "unknown"]


class Interval(NamedTuple):
    delta: float
    low: float
    high: float


class SeedNoise(NamedTuple):
    """How a model's mean score varies from one seed to the next."""

    variance: np.ndarray
    # The part of it that is luck on single passages. The bootstrap of passages sees this part too.
    luck: np.ndarray
    freedom: int
    borrowed: bool = False


def seed_noise(totals: np.ndarray, sizes: np.ndarray) -> SeedNoise:
    """From a model's summed scores [..., seeds, passages], and each passage's questions."""
    seeds, passages = totals.shape[-2:]
    means = totals.sum(axis=-1) / sizes.sum()
    residuals = totals - means[..., None] * sizes
    luck = residuals.var(axis=-2, ddof=1).sum(axis=-1) / sizes.sum() ** 2
    return SeedNoise(means.var(axis=-1, ddof=1), luck * passages / max(passages - 1, 1), seeds - 1)


def pooled(noises: Sequence[SeedNoise]) -> SeedNoise:
    """The noise that a model with one seed borrows from these."""
    weights = [noise.freedom for noise in noises]
    variance = np.average([noise.variance for noise in noises], axis=0, weights=weights)
    luck = np.average([noise.luck for noise in noises], axis=0, weights=weights)
    return SeedNoise(variance, luck, sum(weights), borrowed=True)


class Term(NamedTuple):
    """One model's part in a difference."""

    weight: float
    totals: np.ndarray  # [..., seeds, passages]: the summed scores of each passage's questions
    noise: SeedNoise | None


class _SeedShare(NamedTuple):
    weight: float
    seeds: int
    noise: SeedNoise

    @property
    def scale(self) -> float:
        """What turns one run's variance into this model's share of the difference's."""
        return self.weight**2 / self.seeds

    @property
    def variance(self) -> np.ndarray:
        return self.scale * self.noise.variance


def _welch(variances: Sequence[np.ndarray], freedom_of_each: int) -> np.ndarray:
    """The degrees of freedom of a sum of variances."""
    parts = np.stack(variances) + 1e-30  # seeds may agree exactly
    return freedom_of_each * parts.sum(axis=0) ** 2 / np.square(parts).sum(axis=0)


def _critical(freedom: np.ndarray | float, alpha: float) -> np.ndarray:
    return special.stdtrit(freedom, 1 - alpha / 2)


@dataclass(frozen=True)
class Estimate:
    delta: np.ndarray
    passages: PassageError
    seed_noise: NoiseSource = "measured"
    shares: Sequence[_SeedShare] = ()
    # The share of the passages' variance that is no luck of a seed, and outlasts any number.
    lasting: np.ndarray | float = 1.0
    limit: float = np.inf  # no difference can be larger

    def _seed_margin(self, alpha: float) -> np.ndarray:
        """Welch's, among models with as many seeds. Across unequal seeds Welch's is too narrow
        whenever the fewer agree by chance, so each such group keeps its own critical value."""
        groups = defaultdict(list)
        for share in self.shares:
            groups[share.noise.freedom, share.noise.borrowed].append(share.variance)
        squared = np.zeros_like(self.delta)
        for (each, borrowed), variances in groups.items():
            # What is borrowed is one estimate, however many models use it.
            freedom = each if borrowed else _welch(variances, each)
            squared = squared + _critical(freedom, alpha) ** 2 * np.sum(variances, axis=0)
        return np.sqrt(squared)

    def ends(self, alpha: float = ALPHA) -> tuple[np.ndarray, np.ndarray]:
        """The ends of an interval that misses the truth with this chance."""
        over_seeds = self._seed_margin(alpha)

        def margin(error: np.ndarray) -> np.ndarray:
            over_passages = _critical(self.passages.freedom, alpha) * error
            both = np.hypot(np.sqrt(self.lasting) * over_passages, over_seeds)
            return np.maximum(both, over_passages)

        low, high = (
            self.delta - margin(self.passages.below),
            self.delta + margin(self.passages.above),
        )
        return np.maximum(low, -self.limit), np.minimum(high, self.limit)

    @property
    def interval(self) -> Interval:
        """At 95%."""
        return Interval(float(self.delta), *map(float, self.ends()))

    @property
    def has_enough_passages(self) -> bool:
        return bool(np.isfinite(self.passages.below).all())

    def excludes_zero(self, alpha: float) -> bool:
        low, high = self.ends(alpha)
        rounding = 1e-9
        return bool(low > rounding or high < -rounding)

    def with_seeds(self, seeds: int) -> "Estimate":
        """What it would be if each model had at least this many, and they varied as now."""
        shares = []
        for weight, own, noise in self.shares:
            freedom = max(own, seeds) - 1
            expected = SeedNoise(np.maximum(noise.variance, noise.luck), noise.luck, freedom)
            shares.append(_SeedShare(weight, max(own, seeds), expected))
        below, above, passage_freedom = self.passages
        kept = np.sqrt(self.lasting)
        passages = PassageError(kept * below, kept * above, passage_freedom)
        return replace(self, shares=shares, passages=passages, lasting=1.0)


def contrast(terms: Sequence[Term], sizes: np.ndarray) -> Estimate:
    """A weighted sum of models' mean scores, in percent, whose weights add up to zero.

    Passages are paired between the models. Seeds are not: one number is no link between two
    networks.
    """
    totals = np.sum([term.weight * term.totals.mean(axis=-2) for term in terms], axis=0)
    error = passage_error(totals, sizes)
    limit = 100 * sum(term.weight for term in terms if term.weight > 0)
    estimate = Estimate(totals.sum(axis=-1) / sizes.sum(), error, "unknown", limit=limit)
    shares = [_SeedShare(t.weight, t.totals.shape[-2], t.noise) for t in terms if t.noise]
    if len(shares) < len(terms):
        return estimate
    luck = np.sum([share.scale * share.noise.luck for share in shares], axis=0)
    variance = np.square((error.below + error.above) / 2)
    borrowed = any(share.noise.borrowed for share in shares)
    return replace(
        estimate,
        seed_noise="borrowed" if borrowed else "measured",
        shares=shares,
        lasting=np.clip(1 - luck / (variance + 1e-30), 0, 1),
    )


def percent_more(counts: np.ndarray, reference: np.ndarray) -> Estimate:
    """How much larger one total is than another. Both have a count a passage, and no seed noise."""
    extra = 100.0 * (counts - reference)
    return Estimate(extra.sum() / reference.sum(), passage_error(extra, reference))
