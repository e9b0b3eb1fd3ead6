"""Which contrasts are established or surely small, and what the others would need."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pipeline.analysis.stats.contrast import Contrast
from pipeline.analysis.stats.intervals import ALPHA, Estimate

NO_VERDICT = "no verdict"
SEED_COUNTS = (*range(1, 11), 12, 15, 20, 25, 30, 40, 50, 75, 100)
_ENDLESS_SEEDS = 10**9


def holm(estimates: Sequence[Estimate]) -> tuple[np.ndarray, np.ndarray]:
    """Which are established, so that the chance of any false one among them is at most 5%.

    With n left, one is established if its interval at 5% / n leaves out zero. Also gives the level
    that the others missed.
    """
    found = np.zeros((len(estimates), *np.shape(estimates[0].delta)), dtype=bool)
    while True:
        alpha = ALPHA / np.maximum(len(estimates) - found.sum(axis=0), 1)
        passing = found | np.array([estimate.excludes_zero(alpha) for estimate in estimates])
        if (passing == found).all():
            return found, alpha
        found = passing


def level_for_smallness(comparisons: int) -> float:
    """Two one-sided tests with Bonferroni's correction, and no laxer than the interval shown."""
    return min(2 * ALPHA / comparisons, ALPHA)


class Ruling(NamedTuple):
    """What one family makes of a figure."""

    is_established: bool
    is_small: bool
    alpha: float  # the level that it has to reach
    family: "Family"


def why_no_verdict(estimate: Estimate) -> str | None:
    if not estimate.has_enough_passages:
        return "too few passages"
    return "one seed" if estimate.seed_noise == "unknown" else None


class Family:
    """Contrasts that are corrected together. `within` is the smallest difference that matters."""

    def __init__(
        self,
        name: str,
        contrasts: Iterable[Contrast],
        within: float = 1,
        is_exploratory: bool = False,
    ) -> None:
        self.name, self.within, self.is_exploratory = name, within, is_exploratory
        self._estimates: dict[Hashable, Estimate] = {}
        for contrast in contrasts:
            if (estimate := contrast.estimate) and not why_no_verdict(estimate):
                self._estimates.setdefault(contrast.figure, estimate)
        self.size = len(self._estimates)

    @cached_property
    def rulings(self) -> dict[Hashable, Ruling]:
        """By figure, for those that can be judged."""
        if not self.size:
            return {}
        found, alpha = holm(list(self._estimates.values()))
        level = level_for_smallness(self.size)
        return {
            figure: Ruling(
                bool(sure), bool(own.lies_within(self.within, level)), float(alpha), self
            )
            for (figure, own), sure in zip(self._estimates.items(), found, strict=True)
        }


@dataclass(frozen=True)
class Verdict:
    estimate: Estimate
    ruling: Ruling | None  # None where it cannot be judged

    @classmethod
    def of(cls, contrast: Contrast, families: Iterable[Family]) -> "Verdict":
        """The most cautious ruling of the families that hold the figure, so that each of them keeps
        its 5%. In none, it is judged alone."""
        assert contrast.estimate
        rulings = [own for family in families if (own := family.rulings.get(contrast.figure))]
        if not rulings:
            alone = Family(
                contrast.name, [contrast], is_exploratory=not isinstance(contrast.part, str)
            )
            rulings = list(alone.rulings.values())
        ruling = min(rulings, key=lambda own: own[:3], default=None)
        return cls(contrast.estimate, ruling)

    @property
    def sign(self) -> int:
        """Of a difference that is established, and otherwise 0."""
        return (
            int(np.sign(self.estimate.delta)) if self.ruling and self.ruling.is_established else 0
        )

    @property
    def is_small(self) -> bool:
        return bool(self.ruling and self.ruling.is_small)

    @property
    def marks(self) -> list[str]:
        """What it should be read with."""
        if not self.ruling:
            return []
        assumed = ["noise assumed"] * (self.estimate.seed_noise == "borrowed")
        return assumed + ["exploratory"] * self.ruling.family.is_exploratory

    def _what_would_settle(self, ruling: Ruling) -> str:
        """Telling it from zero or from the margin, if figure and noise stayed as they are."""
        level = level_for_smallness(ruling.family.size)

        def settles(seeds: int) -> bool:
            then = self.estimate.with_seeds(seeds)
            return bool(
                then.excludes_zero(ruling.alpha) or then.lies_within(ruling.family.within, level)
            )

        if not settles(_ENDLESS_SEEDS):
            return "no number of seeds would settle it on these questions"
        now = min((share.seeds for share in self.estimate.shares), default=0)
        if seeds := next((own for own in SEED_COUNTS if own > now and settles(own)), None):
            return f"about {seeds} seeds would settle it"
        return f"it would take over {SEED_COUNTS[-1]} seeds"

    def _why_undecided(self, ruling: Ruling) -> str:
        if self.estimate.too_few_differ(ruling.alpha):
            differing = int(self.estimate.passages.differing)
            return f"the scores differ on only {differing} passage{'s' * (differing != 1)}"
        advice = self._what_would_settle(ruling)
        if not self.estimate.excludes_zero(ALPHA):
            return advice
        among = f"among the {ruling.family.size} comparisons of {ruling.family.name}"
        return f"its interval leaves out zero, but {among} that can be chance; {advice}"

    @cached_property
    def words(self) -> str:
        """Without its marks."""
        if not self.ruling:
            return f"{NO_VERDICT}: {why_no_verdict(self.estimate)}"
        direction = [{1: "higher", -1: "lower"}[self.sign]] if self.sign else []
        small = [f"smaller than {self.ruling.family.within:g}"] * self.is_small
        return ", but ".join(direction + small) or f"undecided: {self._why_undecided(self.ruling)}"

    @property
    def text(self) -> str:
        return with_marks(self.words, self.marks)


def with_marks(words: str, marks: Sequence[str]) -> str:
    return f"{words} ({', '.join(marks)})" if marks else words
