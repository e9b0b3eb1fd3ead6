import numpy as np
import pytest
from scipy import stats

from pipeline.analysis.stats.bootstrap import PassageError
from pipeline.analysis.stats.intervals import Estimate, Term, contrast, percent_more, seed_noise
from pipeline.analysis.stats.verdicts import judge
from tests.analysis.simulation import HARD, OUT_OF_REACH, USUAL, coverage, row
from tests.support import ROOT

SIZES = np.full(100, 12)


@pytest.mark.parametrize("cell", [*USUAL, *HARD, *OUT_OF_REACH], ids=str)
@pytest.mark.slow
def test_coverage_is_near_95_percent_and_as_the_docs_say(cell):
    found = coverage(cell)
    assert found >= 0.93 or cell in OUT_OF_REACH
    assert found <= 0.99 or cell not in USUAL
    assert f"| {' | '.join(row(cell, found))} |" in (ROOT / "docs/report.md").read_text()


def difference(before, after, by_passage=0, sizes=SIZES):
    """From each seed's mean score. `by_passage` is what the second model gains on each."""
    pair = [np.outer(before, sizes), np.outer(after, sizes) + by_passage * sizes]
    noises = [seed_noise(totals, sizes) if len(totals) > 1 else None for totals in pair]
    return contrast(list(map(Term, (-1, 1), pair, noises)), sizes)


@pytest.mark.parametrize("seeds", [([20, 20.01], [29, 31]), ([20, 21, 23], [25, 29, 30])])
def test_where_passages_agree_the_interval_is_welchs(seeds):
    welch = stats.ttest_ind(seeds[1], seeds[0], equal_var=False).confidence_interval()
    assert difference(*seeds).interval[1:] == pytest.approx(welch)


def test_pairing_cancels_what_the_models_share():
    totals = np.random.default_rng(0).random((1, 100)) * 1000
    terms = [Term(-1, totals, None), Term(1, totals + 2 * SIZES, None)]
    assert contrast(terms, SIZES).interval == pytest.approx((2, 2, 2))
    counts = np.arange(1, 9) * 5
    assert percent_more(counts * 1.2, counts).interval == pytest.approx((20, 20, 20))


@pytest.mark.parametrize("passages", [1, 4])
def test_too_few_passages_settle_nothing(passages):
    found = difference([20, 20, 20], [30, 30, 30], sizes=SIZES[:passages])
    assert found.interval == (10, -100, 100)
    assert judge({0: found})[0] == (0, "no verdict: too few passages")


def with_p_value(p):
    error = PassageError(np.array(1.0), np.array(1.0), freedom=10**9)
    return Estimate(np.array(stats.norm.isf(p / 2)), error)


@pytest.mark.parametrize(
    ("p_values", "established"),
    [
        ([0.04], [1]),
        ([0.04, 0.04], [0, 0]),
        ([0.04, 0.02, 0.01], [1, 1, 1]),  # Bonferroni's method would keep only the last
        ([0.04, 0.03, 0.01], [0, 0, 1]),
    ],
)
def test_verdicts_follow_holm(p_values, established):
    verdicts = judge(dict(enumerate(map(with_p_value, p_values))))
    assert [verdict.sign for verdict in verdicts.values()] == established


def test_an_undecided_difference_says_what_would_settle_it():
    # With a standard deviation of 1, t(2n − 2) × √(2 / n) first falls under 1.5 at n = 5.
    assert judge({0: difference([19, 20, 21], [20.5, 21.5, 22.5])})[0].text == (
        "undecided: about 5 seeds would settle it"
    )
    uneven = np.tile([-15, 15], 50)
    assert judge({0: difference([19, 20, 21], [20.5, 21.5, 22.5], uneven)})[0].text == (
        "undecided: no number of seeds would settle it on these questions"
    )
    assert judge({0: difference([30, 30.1], [10, 10.1])})[0] == (-1, "lower")
    assert judge({0: difference([10], [30])})[0] == (0, "no verdict: one seed")
