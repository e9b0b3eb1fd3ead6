"""A grid with `tuned` factors: each arm stands at the levels of those that suit it best.

An arm is a combination of the other factors' levels, and the choice is made on the passages set
aside, so that the scored questions stay unseen.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pipeline.analysis.results import Result
from pipeline.analysis.run_facts import picked_epoch_aside
from pipeline.analysis.stats.effects import Cell
from pipeline.config.catalogue import StudyModels
from pipeline.config.grids import Factor


class Arm(NamedTuple):
    levels: Cell  # of the factors that are not tuned
    models: dict[Cell, str]  # by the levels of the tuned ones
    scores: dict[Cell, float]  # F1 on the passages set aside, of those that have been run

    @property
    def chosen(self) -> Cell | None:
        return max(self.scores, key=self.scores.__getitem__, default=None)


class Tuning:
    def __init__(self, grid: StudyModels, results: Mapping[str, Result]) -> None:
        self._grid = grid
        self.tuned = [factor for factor in grid.factors if factor.is_tuned]
        self.asked = [factor for factor in grid.factors if not factor.is_tuned]
        models: dict[Cell, dict[Cell, str]] = defaultdict(dict)
        for cell, model in grid.cells.items():
            models[self._levels(cell, tuned=False)][self._levels(cell, tuned=True)] = model
        scores = {
            model: float(np.mean([record.history["f1"].max() for record in result.records]))
            for model, result in results.items()
            if all(map(picked_epoch_aside, result.records))
        }
        self.arms = [
            Arm(levels, own, {at: scores[model] for at, model in own.items() if model in scores})
            for levels, own in models.items()
        ]
        self.chosen_models = {arm.models[at] for arm in self.arms if (at := arm.chosen)}

    def _levels(self, cell: Cell, tuned: bool) -> Cell:
        pairs = zip(cell, self._grid.factors, strict=True)
        return tuple(level for level, factor in pairs if factor.is_tuned == tuned)

    @property
    def study(self) -> StudyModels:
        """The grid of the other factors, with one model for each arm."""
        cells = {arm.levels: arm.models[arm.chosen or min(arm.models)] for arm in self.arms}
        return replace(
            self._grid,
            baseline=cells[tuple(factor.reference for factor in self.asked)],
            labels={model: self._grid.labels[model] for model in cells.values()},
            factors=self.asked,
            cells=cells,
        )

    def at_the_edge(self, arm: Arm) -> list[Factor]:
        """The numeric factors of which the arm took the lowest or the highest value."""
        return [
            factor
            for factor, level in zip(self.tuned, arm.chosen or (), strict=False)
            if factor.values and factor.values[level] in (min(factor.values), max(factor.values))
        ]
