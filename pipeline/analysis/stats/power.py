"""The smallest difference that a study would establish, before it is run."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from pipeline.analysis.stats.bootstrap import PassageError
from pipeline.analysis.stats.intervals import Estimate, SeedShare
from pipeline.analysis.stats.seed_noise import SeedNoise, Spread

POWER = 0.8


def detectable(
    terms: Sequence[tuple[float, int]], pool: Spread, passages: PassageError, alpha: float
) -> float:
    """The true value at which a contrast is established four times in five.

    `terms` has each model's weight and seeds. `pool` has the degrees of freedom that it will have
    by then, and `passages` is the error of a plain difference that no number of seeds removes.
    """
    pool = pool._replace(variance=np.maximum(pool.variance, pool.interaction_variance))
    shares = []
    for weight, seeds in terms:
        own = pool._replace(degrees_of_freedom=seeds - 1) if seeds > 1 else None
        shares.append(SeedShare(weight, seeds, SeedNoise(own, pool)))
    error = np.sqrt(sum(weight**2 for weight, _ in terms) / 2) * passages.above
    estimate = Estimate(
        np.zeros(()), PassageError(error, error, passages.degrees_of_freedom), shares=shares
    )
    _, margin = estimate.ends(alpha)
    of_seeds = pool.variance * sum(weight**2 / seeds for weight, seeds in terms)
    variance = error**2 + of_seeds
    # The estimate may come out low, and the margin wide, since few seeds measure it roughly.
    size = pool.degrees_of_freedom
    wider = (np.sqrt(special.chdtri(size, 1 - POWER) / size) - 1) * of_seeds / (variance or 1)
    return float(margin + np.hypot(special.ndtri(POWER) * np.sqrt(variance), wider * margin))
