"""How far a figure would move on another sample of passages.

Whole passages are drawn, since a passage's questions stand or fall together.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import special

DRAWS = 4_000
FEWEST_PASSAGES = 5  # fewer often agree by chance, and would give an interval of no width


class PassageError(NamedTuple):
    """A standard error for each side of a figure, since the draws may be skewed."""

    below: np.ndarray
    above: np.ndarray
    freedom: float  # the degrees of freedom that they are known with


@lru_cache(maxsize=8)
def _times_drawn(passages: int) -> np.ndarray:
    """[passages, DRAWS]. Every figure on as many passages shares these draws."""
    random = np.random.default_rng(0)
    draws = (random.integers(passages, size=passages) for _ in range(DRAWS))
    return np.stack([np.bincount(drawn, minlength=passages) for drawn in draws], 1).astype(float)


def passage_error(totals: np.ndarray, sizes: np.ndarray) -> PassageError:
    """The error of `sum(totals) / sum(sizes)`, from totals [..., passages] and sizes [passages]."""
    value = totals.sum(axis=-1) / sizes.sum()
    if np.count_nonzero(sizes) < FEWEST_PASSAGES:
        boundless = np.full_like(value, np.inf)
        return PassageError(boundless, boundless, freedom=1)
    times = _times_drawn(len(sizes))
    draws = (totals @ times) / (sizes @ times).clip(min=1)
    low, high = np.quantile(draws, [0.025, 0.975], axis=-1)
    # A bootstrap of few passages is too narrow, and passages of unlike sizes count as fewer.
    effective = sizes.sum() ** 2 / np.square(sizes).sum()
    scale = np.sqrt(effective / (effective - 1)) / special.ndtri(0.975)
    return PassageError(scale * abs(value - low), scale * abs(high - value), effective - 1)
