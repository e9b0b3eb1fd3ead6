import numpy as np
import pytest

from pipeline.analysis.stats.bootstrap import contrast, percent_more

PASSAGES = np.repeat(np.arange(100), 12)


def simulated_coverage(seeds, training_noise, trials=400):
    """Right-or-wrong scores; a passage has its difficulty, and suits one model more."""
    rng, hits = np.random.default_rng(1), 0
    for _ in range(trials):
        difficulty = rng.uniform(0.3, 0.6, 100)[PASSAGES]
        luck = rng.random(len(PASSAGES))
        terms = []
        for weight, gain in ((-1, 0), (1, 0.03)):
            suits = rng.normal(0, 0.06, 100)[PASSAGES]
            chance = difficulty + suits + gain + rng.normal(0, training_noise, (seeds, 1))
            terms.append((weight, 100.0 * (luck < chance)))
        interval = contrast(terms, PASSAGES)
        hits += interval.low <= 3 <= interval.high
    return hits / trials


@pytest.mark.parametrize(("seeds", "noise"), [(1, 0), (2, 0.02), (3, 0.02), (5, 0.02)])
def test_coverage_is_near_95_percent(seeds, noise):
    coverage = simulated_coverage(seeds, noise)
    print(f"{seeds} seeds, training noise {100 * noise} points: coverage {coverage:.1%}")
    assert 0.92 <= coverage <= 0.99


def test_one_seed_leaves_out_training_noise():
    coverage = simulated_coverage(1, 0.02)
    print(f"1 seed, training noise 2 points: coverage {coverage:.1%}")
    assert coverage < 0.8


def test_pairing_cancels_what_the_models_share():
    scores = np.random.default_rng(0).random((1, len(PASSAGES)))
    assert contrast([(-1, scores), (1, scores + 2)], PASSAGES) == pytest.approx((2, 2, 2))
    assert percent_more(np.array([6, 12]), np.array([5, 10])) == pytest.approx((20, 20, 20))
