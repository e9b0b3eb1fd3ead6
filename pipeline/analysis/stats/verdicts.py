"""Which of several differences are established, and what the others would need."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple, TypeVar

from pipeline.analysis.stats.intervals import ALPHA, Estimate

Key = TypeVar("Key", bound=Hashable)

NO_VERDICT = "no verdict"
_SEED_COUNTS = (*range(2, 11), 12, 15, 20, 25, 30, 40, 50, 75, 100)
_ENDLESS_SEEDS = 10**9


class Verdict(NamedTuple):
    sign: int  # of a difference that is established, and otherwise 0
    text: str


def _can_be_judged(estimate: Estimate) -> bool:
    return estimate.has_enough_passages and estimate.seed_noise != "unknown"


def _what_would_settle(estimate: Estimate, alpha: float) -> str:
    """If the difference and the noise stayed as they were measured."""
    if not estimate.with_seeds(_ENDLESS_SEEDS).excludes_zero(alpha):
        return "no number of seeds would settle it on these questions"
    now = min(share.seeds for share in estimate.shares)
    for seeds in _SEED_COUNTS:
        if seeds > now and estimate.with_seeds(seeds).excludes_zero(alpha):
            return f"about {seeds} seeds would settle it"
    return f"it would take over {_SEED_COUNTS[-1]} seeds"


def established(estimates: Mapping[Key, Estimate]) -> tuple[set[Key], float]:
    """By Holm's method, so that the chance of any false verdict among them is at most 5%.

    With n differences left, one is established if its interval at 5% / n leaves out zero. Also
    gives the level that the others missed.
    """
    left = {key for key, estimate in estimates.items() if _can_be_judged(estimate)}
    found: set[Key] = set()
    while True:
        alpha = ALPHA / max(len(left), 1)
        passing = {key for key in left if estimates[key].excludes_zero(alpha)}
        if not passing:
            return found, alpha
        found |= passing
        left -= passing


def judge(estimates: Mapping[Key, Estimate]) -> dict[Key, Verdict]:
    """Each difference's verdict, corrected for their number."""
    decided, alpha = established(estimates)

    def verdict(key: Key, estimate: Estimate) -> Verdict:
        if not estimate.has_enough_passages:
            return Verdict(0, f"{NO_VERDICT}: too few passages")
        if estimate.seed_noise == "unknown":
            return Verdict(0, f"{NO_VERDICT}: one seed")
        if key not in decided:
            return Verdict(0, f"undecided: {_what_would_settle(estimate, alpha)}")
        return Verdict(1, "higher") if estimate.delta > 0 else Verdict(-1, "lower")

    return {key: verdict(key, estimate) for key, estimate in estimates.items()}
