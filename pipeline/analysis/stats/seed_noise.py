"""How much a model's score varies from one seed to the next.

A few seeds measure that badly, so like models pool what they measure. A model with n seeds is
given the variance

    max(its own, the pool's × (1 + 2 / n²))

with the pool's degrees of freedom. The factor allows for a model that is noisier than its pool and
has too few seeds to show it. It was chosen in the simulation of tests/analysis/simulation.py.

An array may have further axes in front, so that a simulation estimates many studies at once.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Spread(NamedTuple):
    """What some runs show of the variance between seeds."""

    variance: np.ndarray
    # The part of it that is a seed's luck on single passages, which their bootstrap sees too.
    interaction_variance: np.ndarray
    degrees_of_freedom: int


def _of_residuals(residuals: np.ndarray, sizes: np.ndarray, degrees_of_freedom: int) -> Spread:
    """From what a fit leaves of the runs' summed scores: [..., runs, passages]."""
    means = residuals.sum(axis=-1) / sizes.sum()
    on_passages = np.square(residuals - means[..., None] * sizes).sum(axis=(-2, -1))
    interaction = on_passages / sizes.sum() ** 2 * len(sizes) / max(len(sizes) - 1, 1)
    variance = np.square(means).sum(axis=-1)
    return Spread(
        variance / degrees_of_freedom, interaction / degrees_of_freedom, degrees_of_freedom
    )


def between_seeds(totals: np.ndarray, sizes: np.ndarray) -> Spread | None:
    """From a model's summed scores [..., seeds, passages], and each passage's questions."""
    seeds = totals.shape[-2]
    if seeds == 1:
        return None
    return _of_residuals(totals - totals.mean(axis=-2, keepdims=True), sizes, seeds - 1)


def left_by_effects(
    models: Sequence[np.ndarray], sizes: np.ndarray, effects: np.ndarray
) -> Spread | None:
    """What these effects [models, effects] leave unexplained of the models' scores, taken as noise.

    Real interactions only add to it. None if the effects explain everything.
    """
    precision = np.sqrt([totals.shape[-2] for totals in models])[:, None]  # a mean of more seeds
    design = precision * np.column_stack([np.ones(len(models)), effects])
    degrees_of_freedom = len(models) - int(np.linalg.matrix_rank(design))
    if not degrees_of_freedom:
        return None
    means = precision * np.stack([totals.mean(axis=-2) for totals in models], axis=-2)
    fitted = design @ np.linalg.pinv(design, rtol=1e-9) @ means
    return _of_residuals(means - fitted, sizes, degrees_of_freedom)


def pooled(*spreads: Spread | None) -> Spread | None:
    known = [spread for spread in spreads if spread]
    if len(known) <= 1:
        return next(iter(known), None)
    variances, interactions, weights = zip(*known, strict=True)
    variance, interaction = (np.average(own, 0, weights) for own in (variances, interactions))
    return Spread(variance, interaction, sum(weights))


class SeedNoise(NamedTuple):
    """The rule above, for one model. Models of one pool hold the same object as their `pool`."""

    own: Spread | None
    pool: Spread

    def variance(self, further_seeds: int = 0) -> np.ndarray:
        if self.own is self.pool:  # it has nothing to borrow
            return self.pool.variance
        runs = 1 + (self.own.degrees_of_freedom if self.own else 0) + further_seeds
        borrowed = self.pool.variance * (1 + 2 / runs**2)
        return np.maximum(self.own.variance, borrowed) if self.own else borrowed

    @property
    def interaction_variance(self) -> np.ndarray:
        return (self.own or self.pool).interaction_variance
