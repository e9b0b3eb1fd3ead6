"""Effects against a planted truth."""

from itertools import product

import pytest

from pipeline.analysis.stats.effects import effects
from pipeline.config.fractions import fraction
from pipeline.config.grids import Factor


def switches(names):
    return [Factor(name, ["without", "with"]) for name in names]


def measured(factors, cells, truth, finished=None):
    found = effects(factors, cells, cells if finished is None else finished)
    return {e.name: sum(w * truth(*cell) for cell, w in e.weights.items()) for e in found}


def test_a_full_grid_of_any_levels():
    factors = [Factor("a", ["x", "y", "z"], origin=1), *switches("bc")]
    cells = list(product(range(3), range(2), range(2)))

    def truth(a, b, c):
        return 40 + [-2, 0, 5][a] + 3 * b - c + 6 * (a == 2) * b

    assert measured(factors, cells, truth) == pytest.approx(
        {
            "a (y → x)": -2,
            "a (y → z)": 5 + 6 / 2,
            "b": 3 + 6 / 3,
            "c": -1,
            "a (y → x) × b": 0,
            "a (y → z) × b": 6,
            "a (y → x) × c": 0,
            "a (y → z) × c": 0,
            "b × c": 0,
        }
    )


def test_a_missing_cell_adds_no_bias():
    cells = list(product(range(2), repeat=3))
    found = measured(switches("abc"), cells, lambda a, b, c: a + 10 * b + 100 * c, cells[:-1])
    assert list(found.values()) == pytest.approx([1, 10, 100, 0, 0, 0])
    assert [e.partial for e in effects(switches("abc"), cells, cells[:-1])][2:4] == [
        "3 of 4",
        "1 of 2",
    ]


@pytest.mark.parametrize("reference", [0, 1])
@pytest.mark.parametrize(("count", "models"), [(3, 4), (5, 16), (7, 8), (7, 16), (9, 32)])
def test_a_fraction_finds_every_main_effect(count, models, reference):
    cells = [tuple(level ^ reference for level in cell) for cell in fraction(count, models)]

    def truth(*cell):
        return sum(2**place for place, level in enumerate(cell) if level)

    found = list(measured(switches("abcdefghi"[:count]), cells, truth).values())
    assert found[:count] == pytest.approx([2**place for place in range(count)])
    assert not any(found[count:])


@pytest.mark.parametrize(("count", "models"), [(4, 8), (5, 16), (7, 8), (7, 16)])
def test_an_interaction_shows_in_just_the_row_that_names_it(count, models):
    factors, cells = switches("abcdefg"[:count]), fraction(count, models)
    found = measured(factors, cells, lambda *cell: (cell[1] - 0.5) * (cell[3] - 0.5))
    naming = [e.name for e in effects(factors, cells, cells) if "b × d" in [e.name, *e.aliases]]
    assert len(naming) == 1
    assert [name for name, size in found.items() if size] == naming


def test_the_textbooks_half_of_four_factors():
    found = effects(switches("abcd"), fraction(4, 8), fraction(4, 8))
    assert {effect.name: effect.aliases for effect in found if effect.aliases} == {
        "a × b": ["c × d"],
        "a × c": ["b × d"],
        "a × d": ["b × c"],
    }
    assert not any(e.weights for e in effects(switches("abcd"), fraction(4, 8), fraction(4, 8)[1:]))
