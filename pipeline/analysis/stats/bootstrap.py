"""95% intervals from a paired bootstrap over passages, and over seeds where there are several."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

DRAWS = 4_000
_DRAWS_AT_ONCE = 200


class Interval(NamedTuple):
    delta: float
    low: float
    high: float


def _resampled_sums(columns: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """[passages, k] gives [DRAWS, k]: the column sums of each resample of the rows."""
    passages, sums = len(columns), []
    for _ in range(DRAWS // _DRAWS_AT_ONCE):
        drawn = random.integers(passages, size=(_DRAWS_AT_ONCE, passages))
        sums.append(np.stack([column[drawn].sum(axis=1) for column in columns.T], axis=1))
    return np.concatenate(sums)


def _around(value: float, draws: np.ndarray) -> Interval:
    low, high = np.quantile(draws, [0.025, 0.975])
    return Interval(float(value), float(low), float(high))


def contrast(terms: Sequence[tuple[float, np.ndarray]], passages: np.ndarray) -> Interval:
    """A weighted sum of models' mean scores. A term is (weight, scores [seeds, questions]).

    Whole passages are drawn, the same for every model, since a passage's questions stand or
    fall together.
    """
    random = np.random.default_rng(0)
    _, passage_of = np.unique(passages, return_inverse=True)
    per_question = np.sum([weight * scores.mean(axis=0) for weight, scores in terms], axis=0)
    columns = np.stack([np.bincount(passage_of, per_question), np.bincount(passage_of)], axis=1)
    totals, sizes = _resampled_sums(columns, random).T
    value = per_question.mean()
    return _around(value, totals / sizes + _seed_noise(terms, random))


def _seed_noise(
    terms: Sequence[tuple[float, np.ndarray]], random: np.random.Generator
) -> np.ndarray:
    """Each model's seeds drawn again, apart: one seed is no pairing between two networks.

    A plain bootstrap of two or three seeds is far too narrow. So the draws are widened to the
    unbiased variance, and to Student's t at Welch's degrees of freedom.
    """
    noise, variances, freedoms = np.zeros(DRAWS), [], []
    for weight, scores in terms:
        means = weight * scores.mean(axis=1)
        if len(means) > 1 and np.ptp(means) > 0:
            draws = random.choice(means - means.mean(), (DRAWS, len(means))).mean(axis=1)
            noise += draws * np.sqrt(len(means) / (len(means) - 1))
            variances.append(means.var(ddof=1) / len(means))
            freedoms.append(len(means) - 1)
    if not variances:
        return noise
    freedom = np.sum(variances) ** 2 / np.sum(np.square(variances) / freedoms)
    return noise * special.stdtrit(freedom, 0.975) / special.ndtri(0.975)


def percent_more(counts: np.ndarray, reference: np.ndarray) -> Interval:
    """How much larger one total is than another; both have an entry for each passage."""
    columns = np.stack([counts, reference], axis=1)
    ours, theirs = _resampled_sums(columns, np.random.default_rng(0)).T
    return _around(100 * (counts.sum() / reference.sum() - 1), 100 * (ours / theirs.clip(1) - 1))
