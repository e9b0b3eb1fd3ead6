"""How far a figure would move on another sample of passages.

Whole passages are drawn, since a passage's questions stand or fall together.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import special

DRAWS = 4_000
FEWEST_PASSAGES = 6  # five agree by chance more often than one time in twenty


class PassageError(NamedTuple):
    """A standard error for each side of a figure, since the draws may be skewed."""

    below: np.ndarray
    above: np.ndarray
    degrees_of_freedom: np.ndarray | float
    differing: np.ndarray | float = np.inf  # the passages on which the figure is not zero


@lru_cache(maxsize=8)
def _times_drawn(passages: int) -> np.ndarray:
    """[passages, DRAWS]. Every figure on as many passages shares these draws."""
    random = np.random.default_rng(0)
    places = random.integers(passages, size=(DRAWS, passages)) * DRAWS + np.arange(DRAWS)[:, None]
    counts = np.bincount(places.ravel(), minlength=passages * DRAWS)
    return counts.reshape(passages, DRAWS).astype(float)


def _drawn_sums(values: np.ndarray) -> np.ndarray:
    """[..., passages] to [..., DRAWS]. On a single row, the threads of `@` only wait."""
    times = _times_drawn(values.shape[-1])
    return np.einsum("p,pd->d", values, times) if values.ndim == 1 else values @ times


@lru_cache(maxsize=32)
def _questions_drawn(sizes: tuple[int, ...]) -> np.ndarray:
    return _drawn_sums(np.array(sizes, dtype=float)).clip(min=1)


def passage_error(totals: np.ndarray, sizes: np.ndarray) -> PassageError:
    """The error of `sum(totals) / sum(sizes)`, from totals [..., passages] and sizes [passages]."""
    value = totals.sum(axis=-1) / sizes.sum()
    if np.count_nonzero(sizes) < FEWEST_PASSAGES:
        boundless = np.full_like(value, np.inf)
        return PassageError(boundless, boundless, degrees_of_freedom=1)
    draws = _drawn_sums(totals) / _questions_drawn(tuple(sizes.tolist()))
    low, high = np.quantile(draws, [0.025, 0.975], axis=-1)
    # A bootstrap of few passages is too narrow, and passages of unlike sizes count as fewer.
    effective = sizes.sum() ** 2 / np.square(sizes).sum()
    scale = np.sqrt(effective / (effective - 1)) / special.ndtri(0.975)
    differing = np.count_nonzero(abs(totals) > 1e-9, axis=-1)
    degrees_of_freedom = np.minimum(effective, np.maximum(differing, FEWEST_PASSAGES)) - 1
    # No draw shows a kind of passage that the sample has missed, which may be this share of all.
    # On those the figure might be zero or, if it is zero nearly everywhere else, anything.
    unseen = 1 - 0.025 ** (1 / np.count_nonzero(sizes))
    least = unseen * np.where(differing < FEWEST_PASSAGES, 100, abs(value))
    least /= special.stdtrit(degrees_of_freedom, 0.975)
    below, above = (np.maximum(scale * abs(value - end), least) for end in (low, high))
    return PassageError(below, above, degrees_of_freedom, differing)
