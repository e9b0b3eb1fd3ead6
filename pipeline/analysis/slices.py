"""The slices of params.yaml, as masks over a result's rows."""

from typing import NamedTuple

import numpy as np

from pipeline.analysis.membership import Membership, Unavailable, conditions_of
from pipeline.analysis.results import Result, Slice
from pipeline.config.params_file import ParamsFile
from pipeline.core.errors import UserError, unknown
from pipeline.scoring.summary import SLICES, in_slice


class Slices(NamedTuple):
    known: list[Slice]
    unavailable: dict[str, str]  # by name, the reason


def _rows(project: ParamsFile, name: str, result: Result, membership: Membership) -> np.ndarray:
    rule = project.slices[name]
    masks = [membership.rows(condition) for condition in conditions_of(rule)]
    if rule.type:
        masks.append(result.questions["type"].isin(rule.type).to_numpy())
    if rule.outside:
        masks.append(~_rows(project, rule.outside, result, membership))
    return np.all(masks, axis=0)


def find_slices(project: ParamsFile, result: Result) -> Slices:
    membership, found = Membership(project, result), Slices([], {})
    for name, rule in project.slices.items():
        try:
            found.known.append(Slice(name, _rows(project, name, result, membership), rule.title))
        except Unavailable as reason:
            found.unavailable[name] = str(reason)
    return found


class SliceFinder:
    """Finds the slices once for all the results that have the same rows and training data."""

    def __init__(self, project: ParamsFile) -> None:
        self._project = project
        self._found: dict[object, Slices] = {}

    def of(self, result: Result) -> Slices:
        key = result.pairing_key, result.summary.training_hash
        if key not in self._found:
            self._found[key] = find_slices(self._project, result)
        return self._found[key]


def slice_masks(project: ParamsFile, result: Result) -> dict[str, np.ndarray]:
    """For each slice, which rows of `result.questions` are in it.

    A slice is left out if its questions are not published and the data is not at hand.
    """
    return {own.name: own.rows for own in find_slices(project, result).known}


def require_slice(project: ParamsFile, result: Result, name: str) -> Slice:
    """A slice of params.yaml, or one of the paper's: `arithmetic`, `span` and `full`."""
    if name in project.slices:
        try:
            return Slice(name, _rows(project, name, result, Membership(project, result)))
        except Unavailable as reason:
            raise UserError(f"the slice {name!r} cannot be shown: {reason}") from None
    if name in SLICES:
        return Slice(name, in_slice(result.questions["type"].tolist(), name))
    raise unknown("slice", name, [*project.slices, *SLICES])
