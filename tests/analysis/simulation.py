"""Coverage and power on made-up studies. `python -m tests.analysis.simulation` prints the tables.

Each figure is given for two rules: a model's own seeds alone, and the product's pooled noise.
"""

from typing import NamedTuple

import numpy as np
from tabulate import tabulate

from pipeline.analysis.stats.intervals import Term, weighted_sum
from pipeline.analysis.stats.seed_noise import SeedNoise, between_seeds, pooled
from pipeline.analysis.stats.verdicts import holm, level_for_smallness

STUDIES = 2_000


def own_seeds_alone(own, pool):
    """Welch's interval. Only a model with one seed takes the pool's noise, as it is."""
    return SeedNoise(own or pool, own or pool)


RULES = (own_seeds_alone, SeedNoise)


def simulate(seeds, noise, gains, passages, studies=STUDIES):
    """Each model's summed scores [studies, seeds, passages], and the passages' sizes.

    Answers are right or wrong. A passage has its difficulty, and suits one model more than another.
    """
    random = np.random.default_rng(1)
    sizes = random.integers(4, 30, passages)
    difficulty = random.uniform(0.3, 0.6, (studies, 1, passages))

    def train(seeds, noise, gain):
        suits = random.normal(0, 0.06, difficulty.shape)
        training = random.normal(gain, noise, (studies, seeds, 1)) / 100
        return 100.0 * random.binomial(sizes, (difficulty + suits + training).clip(0, 1))

    return list(map(train, seeds, noise, gains)), sizes


def differences(models, sizes, rule, count=None):
    """The estimates of the next `count` models less the first."""
    spreads = [between_seeds(totals, sizes) for totals in models]
    pool = pooled(*spreads)
    first, *others = (
        Term(1, totals, pool and rule(own, pool))
        for totals, own in zip(models, spreads, strict=True)
    )
    return [weighted_sum([first._replace(weight=-1), other], sizes) for other in others[:count]]


def listed(values):
    return f"{values[0]:g}" if len(set(values)) == 1 else ", ".join(f"{own:g}" for own in values)


def percents(shares):
    return [f"{share:.1%}" for share in shares]


class Coverage(NamedTuple):
    """How often the interval of the second model less the first holds the truth."""

    seeds: tuple[int, ...]
    noise: tuple[float, ...]  # the standard deviation between seeds, in points
    passages: int = 100

    def measure(self):
        gains = [0, 3, 0, 0, 0]
        models, sizes = simulate(self.seeds, self.noise, gains, self.passages)
        ends = (differences(models, sizes, rule, 1)[0].ends() for rule in RULES)
        return [np.mean((low <= 3) & (high >= 3)) for low, high in ends]

    def row(self, found):
        setting = [str(len(self.seeds)), listed(self.seeds), listed(self.noise), str(self.passages)]
        return setting + percents(found)


class Power(NamedTuple):
    """Five models, of which the second gains so much over the first and the others nothing."""

    seeds: int
    noise: tuple[float, ...]
    gain: float
    passages: int = 100

    def measure(self):
        """How often the gain is established by each rule, and how often something false is."""
        gains = np.array([0, self.gain, 0, 0, 0])
        models, sizes = simulate([self.seeds] * 5, self.noise, gains, self.passages)
        established, false = [], []
        for rule in RULES:
            estimates = differences(models, sizes, rule)
            found, _ = holm(estimates)
            wrong = found & (np.sign([own.delta for own in estimates]) != np.sign(gains[1:, None]))
            if self.gain:  # with a margin at the very gain, calling it smaller is false too
                wrong[0] |= estimates[0].lies_within(self.gain, level_for_smallness(4))
            established.append(found[0].mean())
            false.append(wrong.any(axis=0).mean())
        return established + false

    def row(self, found):
        setting = [str(self.seeds), listed(self.noise), f"{self.gain:g}", str(self.passages)]
        return setting + (percents(found[:2]) if self.gain else ["–"] * 2) + percents(found[2:])


EQUAL, SECOND_TWICE, SECOND_FOURFOLD = ((2, times * 2, 2, 2, 2) for times in (1, 2, 4))
UP_TO_TWICE = [
    Coverage((2,) * 5, EQUAL),
    Coverage((3,) * 5, EQUAL),
    Coverage((2,) * 5, SECOND_TWICE),
    Coverage((3,) * 5, SECOND_TWICE),
    Coverage((3,) * 5, SECOND_TWICE, passages=400),
    Coverage((1, 1, 3, 3, 3), EQUAL),
    Coverage((1, 1, 3, 3, 3), SECOND_TWICE),
    Coverage((3, 1, 3, 3, 3), SECOND_TWICE),
    Coverage((2, 1), (2, 4)),
    Coverage((2, 2), (2, 4)),
    Coverage((2, 5), (4, 2)),
    Coverage((3, 3), (0.5, 0.5)),
    Coverage((3, 3), (2, 2), passages=20),
    Coverage((3, 3), (0, 0), passages=10),
    Coverage((1, 1), (0, 0), passages=6),
    Coverage((1, 1), (0, 0)),
]
OUT_OF_REACH = [
    Coverage((2,) * 5, SECOND_FOURFOLD),
    Coverage((3,) * 5, SECOND_FOURFOLD),
    Coverage((1, 1, 3, 3, 3), SECOND_FOURFOLD),
    Coverage((1, 1), (2, 2)),
]
POWER = [
    Power(2, EQUAL, 8),
    Power(3, EQUAL, 6),
    Power(3, EQUAL, 0),
    Power(2, (4, 2, 2, 2, 2), 0),
    Power(3, (4, 2, 2, 2, 2), 0),
]

if __name__ == "__main__":
    coverage = ["Models", "Seeds", "Seed noise", "Passages", "Own seeds alone", "Pooled"]
    power = ["Seeds", "Seed noise", "Gain", "Passages"]
    power += [f"{what}: {rule}" for what in ("Established", "False") for rule in ("own", "pooled")]
    for cases, headers in ((POWER, power), (UP_TO_TWICE, coverage), (OUT_OF_REACH, coverage)):
        rows = [case.row(case.measure()) for case in cases]
        print(tabulate(rows, headers, "github", disable_numparse=True), end="\n\n")
