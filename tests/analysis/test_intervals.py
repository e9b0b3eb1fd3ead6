"""Intervals and verdicts, against known answers and in simulation."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from pipeline.analysis.stats.bootstrap import PassageError
from pipeline.analysis.stats.intervals import ALPHA, Estimate, Term, percent_more, weighted_sum
from pipeline.analysis.stats.power import detectable
from pipeline.analysis.stats.seed_noise import SeedNoise, between_seeds, left_by_effects, pooled
from pipeline.analysis.stats.verdicts import Family, Verdict, holm
from pipeline.config.fractions import fraction
from tests.analysis.simulation import OUT_OF_REACH, POWER, UP_TO_TWICE, differences, simulate
from tests.support import ROOT

SIZES = np.full(500, 12)


def measured_as_the_docs_say(case):
    found = case.measure()
    assert f"| {' | '.join(case.row(found))} |" in (ROOT / "docs/report.md").read_text()
    return found


@pytest.mark.parametrize("case", [*UP_TO_TWICE, *OUT_OF_REACH], ids=str)
@pytest.mark.slow
def test_coverage(case):
    _, by_the_rule = measured_as_the_docs_say(case)
    assert by_the_rule >= 0.93 or case in OUT_OF_REACH


@pytest.mark.parametrize("case", POWER, ids=str)
@pytest.mark.slow
def test_power_and_false_verdicts(case):
    alone, by_the_rule, _, false = measured_as_the_docs_say(case)
    assert false <= 0.05
    assert not case.gain or by_the_rule >= {2: 2, 3: 1.6}[case.seeds] * alone


@pytest.mark.parametrize("seeds", [2, 5])
def test_a_detectable_gain_is_established_about_four_times_in_five(seeds):
    shape = [seeds] * 3, [2] * 3
    models, sizes = simulate(*shape, [0] * 3, 100, studies=400)
    pool = pooled(*(between_seeds(totals, sizes) for totals in models))
    pool = pool._replace(variance=pool.variance.mean(), interaction_variance=0)
    passages = differences(models, sizes, SeedNoise, 1)[0].with_seeds(1).passages
    passages = PassageError(None, np.median(passages.above), 80)
    gain = detectable([(1, seeds)] * 2, pool, passages, ALPHA / 2)
    models, sizes = simulate(*shape, [0, gain, 0], 100, studies=400)
    assert 0.73 < holm(differences(models, sizes, SeedNoise))[0][0].mean() < 0.87


@pytest.mark.parametrize(("interaction", "least_power"), [(0, 0.95), (3, 0.5)])
def test_a_fraction_with_one_seed_finds_a_planted_effect(interaction, least_power):
    levels = np.array(fraction(8, 16)) - 0.5
    truth = 3 * levels[:, 0] + interaction * levels[:, 1] * levels[:, 2]
    models, sizes = simulate([1] * 16, [0.5] * 16, truth, 300, studies=300)
    spread = left_by_effects(models, sizes, levels)
    assert spread.degrees_of_freedom == 7
    noises = [SeedNoise(spread, spread)] * 16
    effects = [weighted_sum(list(map(Term, own / 4, models, noises)), sizes) for own in levels.T]
    found, _ = holm(effects)
    assert found[0].mean() >= least_power and found[1:].any(axis=0).mean() <= 0.05
    low, high = effects[0].ends()
    assert np.mean((low <= 3) & (high >= 3)) >= 0.93


def difference(before, after, by_passage=0, sizes=SIZES, pools=True):
    """From each seed's mean score. `by_passage` is what the second model gains on each."""
    pair = [np.outer(before, sizes), np.outer(after, sizes) + by_passage * sizes]
    spreads = [between_seeds(totals, sizes) for totals in pair]
    pool = pooled(*spreads)
    noises = [pool and SeedNoise(own, pool if pools else own) for own in spreads]
    return weighted_sum(list(map(Term, (-1, 1), pair, noises)), sizes)


def verdicts(*estimates, within=1):
    contrasts = [
        SimpleNamespace(name="", estimate=own, figure=place, part="full")
        for place, own in enumerate(estimates)
    ]
    return [Verdict.of(own, [Family("the study own", contrasts, within)]) for own in contrasts]


def text(estimate, within=1):
    return verdicts(estimate, within=within)[0].text


@pytest.mark.parametrize("seeds", [([20, 20.01], [29, 31]), ([20, 21, 23], [25, 29, 30])])
def test_models_that_share_no_pool_have_welchs_interval(seeds):
    welch = stats.ttest_ind(seeds[1], seeds[0], equal_var=False).confidence_interval()
    assert difference(*seeds, pools=False).interval[1:] == pytest.approx(welch, rel=1e-3)


def test_a_model_has_the_larger_of_its_own_noise_and_the_pools_with_an_allowance():
    # The variances are 1 and 9, and their pool has 5 with 4 degrees of freedom.
    margin = stats.t.isf(0.025, 4) * np.sqrt((5 * (1 + 2 / 9) + 9) / 3)
    assert difference([19, 20, 21], [17, 20, 23], 1).interval.high == pytest.approx(1 + margin)


def test_pairing_cancels_what_the_models_share():
    totals = np.random.default_rng(0).random((1, 500)) * 1000
    terms = [Term(-1, totals, None), Term(1, totals + 2 * SIZES, None)]
    assert weighted_sum(terms, SIZES).interval == pytest.approx((2, 2, 2), abs=0.02)
    counts = np.arange(1, 501) * 5
    assert percent_more(counts * 1.2, counts).interval == pytest.approx((20, 20, 20), abs=0.2)


@pytest.mark.parametrize("passages", [1, 5])
def test_too_few_passages_settle_nothing(passages):
    found = difference([20, 20, 20], [30, 30, 30], sizes=SIZES[:passages])
    assert found.interval == (10, -100, 100)
    assert text(found) == "no verdict: too few passages"


def on_some_of_40_passages(differing):
    return difference([0, 0], [0, 0], 100 * (np.arange(40) < differing), SIZES[:40])


def test_passages_that_differ_are_counted():
    assert text(on_some_of_40_passages(4)) == "undecided: the scores differ on only 4 passages"
    assert on_some_of_40_passages(4).interval.low <= 0
    assert text(on_some_of_40_passages(8)) == "higher"


def test_passages_that_agree_give_no_interval_without_width():
    unseen = 100 * (1 - 0.025 ** (1 / 40))
    assert on_some_of_40_passages(0).interval == pytest.approx((0, -unseen, unseen))
    assert on_some_of_40_passages(40).interval == pytest.approx((100, 100 - unseen, 100))


def normal(delta, error=1.0):
    return Estimate(np.array(delta), PassageError(np.array(error), np.array(error), 10**9))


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
    found = verdicts(*(normal(stats.norm.isf(p / 2)) for p in p_values))
    assert [verdict.sign for verdict in found] == established
    reason = "its interval leaves out zero, but among the"
    assert all(reason in verdict.text for verdict in found if not verdict.sign)


def test_a_difference_that_is_surely_small_is_called_so():
    assert text(normal(0, 0.19)) == "smaller than 1"
    assert text(normal(0, 0.19), within=0.3).startswith("undecided")
    assert text(normal(-0.5, 0.1)) == "lower, but smaller than 1"


def test_an_undecided_difference_says_what_would_settle_it():
    # With a standard deviation of 1, t(2n − 2) × √(2 (1 + 2 / n²) / n) is under 1.5 from n = 6.
    before = [19, 20, 21]
    assert (
        text(difference(before, [20.5, 21.5, 22.5])) == "undecided: about 6 seeds would settle it"
    )
    # It is under 0.99 from n = 10, which tells a difference of 0.01 from the margin.
    assert text(difference(before, before, 0.01)) == "undecided: about 10 seeds would settle it"
    assert text(difference(before, [20.5, 21.5, 22.5], np.tile([-30, 30], 250))) == (
        "undecided: no number of seeds would settle it on these questions"
    )
    assert text(difference([30, 30.1], [10, 10.1])) == "lower"
    assert text(difference([30, 30.1], [10])) == "lower (noise assumed)"
    assert text(difference([10], [30])) == "no verdict: one seed"
