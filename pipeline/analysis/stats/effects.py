"""A grid's main effects and two-way interactions, each as weights on its cells."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product

from pipeline.config.grids import Factor

Cell = tuple[int, ...]  # the level of each factor
Move = tuple[int, int]  # a factor's place, and the level that it takes in place of its origin


@dataclass(frozen=True)
class Effect:
    name: str
    moves: tuple[Move, ...]  # one for a main effect, two for an interaction
    weights: dict[Cell, float]  # empty while the cells that it needs have not been run
    # The share of the other factors' combinations that it is averaged over, as "2 of 3".
    partial: str | None = None
    aliases: list[str] = field(default_factory=list)  # what a fraction cannot tell from it


def is_fraction(factors: Sequence[Factor], cells: Collection[Cell]) -> bool:
    return len(cells) < math.prod(len(factor.levels) for factor in factors)


def _name(factors: Sequence[Factor], moves: Sequence[Move]) -> str:
    def of(factor: Factor, level: int) -> str:
        before, after = factor.levels[factor.origin], factor.levels[level]
        # A bare name is read as the gain of adding that part.
        if [before, after] == ["without", "with"] and len(factor.levels) == 2:
            return factor.label
        return f"{factor.label} ({before} → {after})"

    return " × ".join(of(factors[place], level) for place, level in moves)


def _every_effect(factors: Sequence[Factor]) -> Iterator[tuple[Move, ...]]:
    """The main effects, and then the interactions."""
    moves = [
        [(place, level) for level in range(len(factor.levels)) if level != factor.origin]
        for place, factor in enumerate(factors)
    ]
    for order in (1, 2):
        for chosen in combinations(moves, order):
            yield from product(*chosen)


def _signs(
    factors: Sequence[Factor], cells: Collection[Cell], moves: Sequence[Move]
) -> dict[Cell, int]:
    """For the cells that take part: a factor counts +1 at its new level and −1 at its origin."""
    sides = [(place, {factors[place].origin: -1, level: 1}) for place, level in moves]
    signs = {cell: math.prod(side.get(cell[place], 0) for place, side in sides) for cell in cells}
    return {cell: sign for cell, sign in signs.items() if sign}


def _weights(signs: dict[Cell, int], moves: Sequence[Move]) -> dict[Cell, float]:
    corners = 2 ** len(moves)
    return {cell: sign * corners / len(signs) for cell, sign in signs.items()}


def _of_full_grid(
    factors: Sequence[Factor], cells: Collection[Cell], finished: Collection[Cell]
) -> Iterator[Effect]:
    """Only cells that agree in every other factor are compared, so a missing one adds no bias."""
    for moves in _every_effect(factors):
        signs, moved = _signs(factors, cells, moves), dict(moves)
        alike = defaultdict(list)
        for cell in signs:
            others = tuple(level for place, level in enumerate(cell) if place not in moved)
            alike[others].append(cell)
        whole = [group for group in alike.values() if all(cell in finished for cell in group)]
        weights = _weights({cell: signs[cell] for group in whole for cell in group}, moves)
        partial = f"{len(whole)} of {len(alike)}" if len(whole) < len(alike) else None
        yield Effect(_name(factors, moves), moves, weights, partial)


def _of_fraction(
    factors: Sequence[Factor], cells: Collection[Cell], finished: Collection[Cell]
) -> list[Effect]:
    """Effects with the same signs, or the opposite ones, are one. Each needs every cell."""
    complete = all(cell in finished for cell in cells)
    by_pattern: dict[tuple[int, ...], Effect] = {}
    for moves in _every_effect(factors):
        signs = _signs(factors, cells, moves)
        first = next(iter(signs.values()))
        pattern = tuple(sign * first for sign in signs.values())
        if pattern in by_pattern:
            by_pattern[pattern].aliases.append(" × ".join(factors[at].label for at, _ in moves))
        else:
            weights = _weights(signs, moves) if complete else {}
            by_pattern[pattern] = Effect(_name(factors, moves), moves, weights)
    return list(by_pattern.values())


def effects(
    factors: Sequence[Factor], cells: Collection[Cell], finished: Collection[Cell]
) -> list[Effect]:
    """A main effect is a level's gain over its factor's origin, averaged over the other factors.
    An interaction is what two levels gain together beyond the sum of their gains alone."""
    find = _of_fraction if is_fraction(factors, cells) else _of_full_grid
    return list(find(factors, cells, finished))
