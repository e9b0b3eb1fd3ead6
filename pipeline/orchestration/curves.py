"""Gathers a stage file's learning curves in one table, for one chart of `dvc plots show`."""

import csv
from collections.abc import Sequence
from typing import Any

from pipeline.config.catalogue import Run, StageFile
from pipeline.core.layout import Layout
from pipeline.core.storage import write_atomically
from pipeline.records.files import csv_text

_COLUMNS = ("epoch", "loss", "em", "f1")


def write_curves(layout: Layout, file: StageFile, runs: Sequence[Run]) -> None:
    """Of those of the runs that have been scored here."""
    rows: list[list[Any]] = []
    for run in runs:
        history = layout.record(run.name) / "history.csv"
        for epoch in csv.DictReader(history.read_text().splitlines()) if history.exists() else ():
            rows.append([run.model.name, run.seed, *(float(epoch[name]) for name in _COLUMNS)])
    if rows:
        table = csv_text([("model", "seed", *_COLUMNS), *rows])
        write_atomically(layout.data("plots", f"{file.group}.csv"), table)
