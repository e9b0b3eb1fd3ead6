"""The run record: what a run scored, with no text of the data in it."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from pipeline.core.errors import UserError
from pipeline.core.layout import Layout
from pipeline.core.storage import digest, read_versioned, write_atomically, write_json
from pipeline.model.settings import NetworkSettings
from pipeline.training.settings import TrainingSettings

FORMAT = 1
FILES = ("scores.csv", "history.csv", "metrics.json")
SCORE_COLUMNS = (
    "passage_id", "query_id", "passage", "type", "numbers", "labelled_heads", "head", "em", "f1",
)  # fmt: skip


def csv_text(rows: Iterable[Sequence[Any]]) -> str:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([_inert(cell) for cell in row] for row in rows)
    return text.getvalue()


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell


def flatten(mapping: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in mapping.items():
        name = f"{prefix}{key}"
        flat |= flatten(value, f"{name}.") if isinstance(value, dict) else {name: value}
    return flat


def passage_key(text: str) -> str:
    """Groups a passage's questions, even where it has two ids."""
    return digest(text)[:12]


def write_record(
    folder: Path, metrics: dict[str, Any], history: list[dict[str, Any]], scores: list[list[Any]]
) -> None:
    write_atomically(folder / "scores.csv", csv_text([SCORE_COLUMNS, *scores]))
    curve = [list(history[0]), *(list(row.values()) for row in history)]
    write_atomically(folder / "history.csv", csv_text(curve))
    write_json(folder / "metrics.json", {"format": FORMAT, **metrics})


def _read_metrics(path: Path) -> dict[str, Any]:
    """A setting that is newer than the record has its default, which is what the run did."""
    metrics = read_versioned(path, FORMAT)
    for group, schema in (("network", NetworkSettings), ("training", TrainingSettings)):
        settings = metrics.get("parameters", {}).get(group, {})
        for key, field in schema.model_fields.items():
            if not field.is_required():
                settings.setdefault(key, field.default)
    return metrics


@dataclass(frozen=True)
class Record:
    folder: Path
    metrics: dict[str, Any]
    history: pd.DataFrame
    scores: pd.DataFrame

    @classmethod
    def load(cls, folder: Path) -> "Record":
        metrics = _read_metrics(folder / "metrics.json")
        types = dict.fromkeys(SCORE_COLUMNS, str) | {"numbers": int, "em": float, "f1": float}
        try:
            history = pd.read_csv(folder / "history.csv")
            scores = pd.read_csv(
                folder / "scores.csv", usecols=SCORE_COLUMNS, dtype=types, keep_default_na=False
            )
            agree = len(scores) == metrics["questions"]
            agree = agree and abs(100 * scores["f1"].mean() - metrics["f1"]) < 1e-6
        except (ValueError, KeyError) as error:
            raise UserError(f"the record {folder} is damaged: {error}") from None
        if not agree:
            raise UserError(f"the record {folder} is damaged: scores.csv and metrics.json disagree")
        return cls(folder, metrics, history, scores)

    def was_made_in(self, layout: Layout) -> bool:
        """Whether this workspace's model and predictions are those of the record."""
        places = (layout.record(self.folder.name, further) for further in (False, True))
        paths = (place / "metrics.json" for place in places)
        return any(path.exists() and _read_metrics(path) == self.metrics for path in paths)


def publish(source: Path, target: Path) -> None:
    """Without its metrics.json a folder is no record, so a half-made copy is never read."""
    contents = {name: (source / name).read_bytes() for name in FILES}
    (target / "metrics.json").unlink(missing_ok=True)
    for name, content in contents.items():
        write_atomically(target / name, content)
