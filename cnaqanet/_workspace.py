"""A workspace's results and studies, from Python."""

import json
from base64 import b64decode
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from cnaqanet._answers import Location, absolute
from cnaqanet._launch import UserError, find_workspace
from cnaqanet._process import options, run_command

if TYPE_CHECKING:
    from pandas import DataFrame


class Difference(NamedTuple):
    """A difference of two scores in points, with the ends of its 95% interval."""

    delta: float
    low: float
    high: float


class ModelComparison(NamedTuple):
    """One model minus another, as `cnaqanet compare --json` gives it."""

    f1: Difference
    em: Difference
    seed_noise: str  # measured, borrowed or unknown
    verdict: str
    differs: list[str]
    notes: list[str]


@dataclass(frozen=True)
class Figure:
    """A figure of the report, which a notebook shows."""

    name: str
    files: dict[str, bytes] = field(repr=False)  # by format

    def save(self, path: Location) -> None:
        """Writes it in the format that the path ends with: .svg, .pdf or .png."""
        file = Path(path).expanduser()
        content = self.files.get(file.suffix.lower().removeprefix("."))
        if content is None:
            raise UserError(f"{file} should end with one of .{', .'.join(self.files)}")
        try:
            file.write_bytes(content)
        except OSError as error:
            raise UserError(f"{file}: {error.strerror}") from None

    def _repr_svg_(self) -> str:
        return self.files["svg"].decode()


class Workspace:
    """The workspace that holds `folder`. Without a `profile`, params.yaml names it.

    Each call reads the workspace as it is then, with the workspace's own copy of the code.
    """

    def __init__(self, folder: Location = ".", profile: str | None = None) -> None:
        folder = absolute(folder)
        root = find_workspace(folder) if folder.is_dir() else None
        if root is None:
            raise UserError(f"{folder} is not a workspace. Make one with `cnaqanet init DIR`.")
        self.root, self.profile = root, profile

    def __repr__(self) -> str:
        return f"Workspace({str(self.root)!r}, profile={self.profile!r})"

    def runs(self) -> "DataFrame":
        """A row for each published run: its model, seed, scores in percent, and parameters."""
        return self._frame("runs")

    def curves(self) -> "DataFrame":
        """A row for each epoch of each run: model, seed, epoch, step, loss, em, f1 and seconds."""
        return self._frame("curves")

    def scores(
        self, model: str, *, on: str | None = None, source: Location | None = None
    ) -> "DataFrame":
        """A row for each question and seed, with the texts if the data is here or in `source`."""
        return self._frame("scores", model, on=on, source=source and absolute(source))

    def table(self, name: str) -> "DataFrame":
        """A table of the report, by the name of its file, such as `table1` or `table1-errors`."""
        return self._frame("table", name)

    def figure(self, name: str) -> Figure:
        """A figure of the report, by the name of its file, such as `table1-curves`."""
        found = run_command(self.root, self._arguments("figure", [], (name,)))
        return Figure(name, {form: b64decode(text) for form, text in found.items()})

    def compare(
        self, a: str, b: str, *, slice: str | None = None, on: str | None = None
    ) -> ModelComparison:
        """`b` minus `a`, on the scored questions, on a `slice` of them, or `on` a further set."""
        given = options(slice=slice, on=on, json=True)
        found = run_command(self.root, self._arguments("compare", given, (a, b)))
        found |= {metric: Difference(**found[metric]) for metric in ("f1", "em")}
        return ModelComparison(*(found[name] for name in ModelComparison._fields))

    def plan(
        self,
        *models: str,
        study: str | None = None,
        source: Location | None = None,
        set: Mapping[str, Any] | None = None,
        jobs: int | None = None,
        missing: bool = False,
    ) -> dict[str, Any]:
        """What `run` would do, why, and in how many seconds, as `cnaqanet plan --json` gives it."""
        source = source and absolute(source)
        given = options(study=study, source=source, jobs=jobs, missing=missing, json=True)
        return run_command(self.root, self._arguments("plan", given + _settings(set), models))

    def run(
        self,
        *models: str,
        study: str | None = None,
        source: Location | None = None,
        set: Mapping[str, Any] | None = None,
        jobs: int | None = None,
        missing: bool = False,
        hours: float | None = None,
    ) -> None:
        """Does `cnaqanet run`, which writes the profile, `source` and `set` to params.yaml."""
        source = source and absolute(source)
        given = options(study=study, source=source, jobs=jobs, missing=missing, hours=hours)
        run_command(
            self.root, self._arguments("run", given + _settings(set), models), prints_json=False
        )

    def export(self, model: str, folder: Location) -> Path:
        """Writes a trained model to a new or empty folder for `load_model`, and returns that."""
        target, given = absolute(folder), [f"--model={model}"]
        run_command(self.root, self._arguments("export", given, (str(target),)), prints_json=False)
        return target

    def _frame(self, *names: str, **given: object) -> "DataFrame":
        """Rebuilds the DataFrame that `pipeline.analysis.frames.as_json` describes."""
        import pandas as pd

        found = run_command(self.root, self._arguments("frame", options(**given), names))
        frame = pd.DataFrame(
            {
                column["name"]: pd.Series(column["values"], dtype=column["dtype"])
                for column in found["columns"]
            }
        )
        frame.attrs = found["attrs"]
        return frame

    def _arguments(self, command: str, given: list[str], models: tuple[str, ...]) -> list[str]:
        """The command's arguments. After `--`, no name is taken for an option."""
        for model in models:
            if not isinstance(model, str):
                raise UserError(f"give each name as a string of its own, not {model!r}")
        return [command, *options(profile=self.profile), *given, "--", *models]


def _settings(values: Mapping[str, Any] | None) -> list[str]:
    """The `--set` options for these values. It reads YAML, of which JSON is a part."""
    return [f"--set={key}={json.dumps(value)}" for key, value in (values or {}).items()]
