"""The tables that a paper's appendix needs: what the runs cost, and every setting."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from pipeline.analysis import notes
from pipeline.analysis.results import Result
from pipeline.analysis.run_facts import compute_of
from pipeline.analysis.tables.table import Cell, Table
from pipeline.config.catalogue import StudyModels
from pipeline.config.parameters import plain
from pipeline.config.parts import unread_keys

_MOST_NAMED_OF_A_DESIGN = 3


def _compute_row(result: Result) -> list[Cell]:
    runs = list(map(compute_of, result.records))

    def every(key: str) -> str | None:
        return "; ".join(sorted({run[key] for run in runs if run[key]})) or None

    def typical(key: str) -> int | None:
        known = [run[key] for run in runs if run[key]]
        return round(np.mean(known)) if known else None

    hours = sum(run["hours"] for run in runs)
    sizes = typical("trainable_parameters"), typical("steps")
    return [result.label, len(runs), hours, every("hardware"), every("precision"), *sizes]


def compute_table(results: Sequence[Result]) -> Table:
    records = [record for result in results for record in result.records]
    hours = sum(compute_of(record)["hours"] for record in records)
    return Table(
        "Compute",
        ["Model", "Runs", "Hours", "Hardware", "Precision", "Trainable parameters", "Steps"],
        [*map(_compute_row, results), ["Total", len(records), hours, None, None, None, None]],
        [
            "Hours are the wall time of the training steps of all of a model's runs, without "
            "preparing the data or scoring. Runs that shared a machine each count in full.",
            "Trainable parameters and steps are those of one run.",
        ],
    )


def _settings(result: Result) -> dict[str, Any]:
    """Those that the run read. Its precision is in the table of compute."""
    summary = result.summary
    left_out = {"training.precision"}
    if not result.stale_in:  # or else a head that it had may be gone
        left_out |= unread_keys(summary.parameters)
    seeds = sorted(record.summary.seed for record in result.records)
    return {k: v for k, v in summary.deciding.items() if k not in left_out} | {"seeds": seeds}


def _named(results: Sequence[Result], studies: Iterable[StudyModels]) -> str:
    """Many models of one design are counted, since their titles already give their settings."""
    left, counts = list(results), []
    for study in studies:
        members = [own for own in left if own.model in study.models and own.model != study.baseline]
        if study.kind != "list" and len(members) > _MOST_NAMED_OF_A_DESIGN:
            left = [own for own in left if own not in members]
            counts.append(f"{len(members)} variants in the study {study.name}")
    return "; ".join([*(own.label for own in left), *counts])


def settings_table(results: Sequence[Result], studies: Sequence[StudyModels]) -> Table:
    """First the settings that all models share, and then a row for each value of the others."""
    holders: dict[str, dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        for key, value in _settings(result).items():
            text = ", ".join(map(plain, value)) if isinstance(value, list) else plain(value)
            holders[key][text or "none"].append(result)
    by_body = {
        frozenset(own.model for own in members): f"All with the body {body}"
        for body, members in holders.get("network.body", {}).items()
    }

    def models_with(key: str, value: str) -> str:
        """A body brings many settings along, and each would repeat its list of models."""
        members = holders[key][value]
        whole_body = key != "network.body" and by_body.get(frozenset(own.model for own in members))
        return whole_body or _named(members, studies)

    rows: list[list[Cell]] = []
    for key, by_value in sorted(holders.items(), key=lambda item: (len(item[1]) > 1, item[0])):
        *rarer, commonest = sorted(by_value, key=lambda value: len(by_value[value]))
        rest = "All others" if rarer else "All"
        if sum(map(len, by_value.values())) < len(results):
            rest += " that read it"
        rows += [[key, value, models_with(key, value)] for value in rarer]
        rows.append([key, commonest, rest])
    note = (
        f"The settings of {notes.counted(len(results), 'model')}, from their records and by their "
        "keys in params.yaml. Those that all share come first."
    )
    return Table("Settings", ["Setting", "Value", "Models"], rows, [note])
