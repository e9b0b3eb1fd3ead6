"""What `report` last wrote about a study, read from its files."""

import csv
from collections import Counter
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from pipeline.config.catalogue import StudyModels

PAGE = "report.html"
_NO_VERDICT = "no verdict"  # such an interval leaves out noise, and must not look like the others
_FOLDERS_BY_KIND = ("analysis", "figures")  # their files are named <study>-<kind>


@dataclass(frozen=True)
class StudyFiles:
    study: StudyModels
    folder: Path
    names: list[str]  # from `folder`

    def text(self, name: str) -> str:
        """Empty for a file that the report does not have."""
        return (self.folder / name).read_text("utf-8-sig") if name in self.names else ""

    def f1_differences(self) -> dict[str, str]:
        """Each model's difference from the baseline, with its interval.

        The table has titles and no names, so a title that two models share gives none.
        """
        counts = Counter(self.study.labels.values())
        models = {title: model for model, title in self.study.labels.items() if counts[title] == 1}
        table = self.text(f"analysis/{self.study.name}-differences.csv")
        differences = {self.study.baseline: "baseline"}
        for row in csv.DictReader(table.splitlines(keepends=True)):
            title = row.get("Model") or ""
            # An apostrophe keeps a spreadsheet from reading a title as a formula.
            model = models.get(title) or models.get(title.removeprefix("'"))
            delta, low, high = (_signed(row.get(key)) for key in ("F1", "F1 low", "F1 high"))
            if model and delta:
                differences[model] = f"{delta} [{low}, {high}]" if low and high else delta
                if (row.get("Verdict") or "").startswith(_NO_VERDICT):
                    differences[model] += f", {_NO_VERDICT}"
        return differences


def _signed(cell: str | None) -> str | None:
    try:
        return f"{float(cell or ''):+.2f}"
    except ValueError:
        return None


def files_by_study(folder: Path, studies: dict[str, StudyModels]) -> list[StudyFiles]:
    index = folder / ".generated"
    listed = index.read_text("utf-8").splitlines() if index.exists() else []
    names: dict[str, list[str]] = {study: [] for study in studies}
    for name in listed:
        if (owner := _owner(PurePosixPath(name), studies)) and (folder / name).is_file():
            names[owner].append(name)
    return [StudyFiles(study, folder, names[name]) for name, study in studies.items()]


def _owner(path: PurePosixPath, studies: dict[str, StudyModels]) -> str | None:
    """Of the studies `size` and `size-2`, the file `size-2-errors` is the second's."""
    if path.parent.name not in _FOLDERS_BY_KIND:
        return path.stem if path.stem in studies and path.as_posix() != PAGE else None
    owners = [study for study in studies if path.stem.startswith(f"{study}-")]
    return max(owners, key=len, default=None)
