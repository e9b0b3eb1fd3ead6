"""How often a 95% interval holds the truth. `python -m tests.analysis.simulation` prints it."""

from typing import NamedTuple

import numpy as np
from tabulate import tabulate

from pipeline.analysis.stats.intervals import Term, contrast, pooled, seed_noise

STUDIES = 1_500
TRUE_GAIN = 3.0


class Cell(NamedTuple):
    """A pair gives the baseline's value and the other model's. Noise is in points."""

    seeds: tuple[int, int]
    noise: tuple[float, float]
    passages: int = 100
    lenders: tuple[int, ...] = ()  # the seeds of further models, which have the baseline's noise


USUAL = [
    Cell((1, 1), (2, 2), lenders=(3,)),
    Cell((1, 1), (2, 2), lenders=(3, 3, 3)),
    Cell((1, 3), (2, 2)),
    Cell((2, 2), (2, 2)),
    Cell((3, 3), (2, 2)),
    Cell((5, 5), (2, 2)),
    Cell((3, 3), (0.5, 0.5)),
    Cell((5, 5), (0.5, 0.5)),
]
HARD = [
    Cell((1, 2), (2, 2)),
    Cell((2, 2), (0.5, 0.5)),
    Cell((2, 5), (2, 2)),
    Cell((2, 2), (0.5, 4)),
    Cell((3, 3), (1, 6), passages=300),
    Cell((2, 5), (4, 0.5), passages=300),
    Cell((3, 5), (4, 1)),
    Cell((3, 3), (2, 2), passages=20),
    Cell((3, 3), (0, 0), passages=10),
    Cell((5, 5), (0, 0), passages=5),
    Cell((1, 1), (0, 0), passages=5),
    Cell((1, 1), (0, 0)),
]
# Nothing to borrow, and lenders that are quieter than the borrower.
OUT_OF_REACH = [
    Cell((1, 1), (2, 2)),
    Cell((1, 1), (1, 2), lenders=(3, 3, 3)),
    Cell((1, 1), (1, 4), lenders=(3, 3, 3)),
]


def coverage(cell):
    """Answers are right or wrong. A passage has its difficulty, and suits one model more."""
    random = np.random.default_rng(1)
    sizes = random.integers(4, 30, cell.passages)
    difficulty = random.uniform(0.3, 0.6, (STUDIES, 1, cell.passages))

    def train(seeds, noise, gain=0):
        suits = random.normal(0, 0.06, difficulty.shape)
        training = random.normal(gain, noise, (STUDIES, seeds, 1)) / 100
        return 100.0 * random.binomial(sizes, (difficulty + suits + training).clip(0, 1))

    pair = list(map(train, cell.seeds, cell.noise, (0, TRUE_GAIN)))
    models = pair + [train(seeds, cell.noise[0]) for seeds in cell.lenders]
    measured = [seed_noise(totals, sizes) if totals.shape[1] > 1 else None for totals in models]
    borrowed = pooled(list(filter(None, measured))) if any(measured) else None
    terms = map(Term, (-1, 1), pair, (noise or borrowed for noise in measured))
    low, high = contrast(list(terms), sizes).ends()
    return np.mean((low <= TRUE_GAIN) & (high >= TRUE_GAIN))


def row(cell, found):
    def pair(values):
        return " and ".join(f"{value:g}" for value in dict.fromkeys(values))

    lenders = f"{len(cell.lenders)} with {cell.lenders[0]} seeds" if cell.lenders else "none"
    return [pair(cell.seeds), pair(cell.noise), str(cell.passages), lenders, f"{found:.1%}"]


if __name__ == "__main__":
    headers = ["Seeds", "Seed noise", "Passages", "Further models", "Coverage"]
    for cells in (USUAL, HARD, OUT_OF_REACH):
        rows = [row(cell, coverage(cell)) for cell in cells]
        print(tabulate(rows, headers, "github", disable_numparse=True), end="\n\n")
