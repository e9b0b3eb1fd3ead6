"""The one meaning of "the code changed": a digest of each file that a stage, head or body needs."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from pipeline.config.parameters import Recipe
from pipeline.config.parts import available, modules_loaded_by_name
from pipeline.core.imports import Closures
from pipeline.core.layout import CODE_ROOT
from pipeline.training.settings import PRACTICE_MODULE

Digests = dict[str, str]  # by a file's path in the workspace

# These cannot change a stage's numbers. Parameters count by their values, not by the code that
# resolves them.
_OUTSIDE_RESULTS = (
    "pipeline.config",
    "pipeline.core.errors",
    "pipeline.core.layout",
    "pipeline.core.memo",
    "pipeline.core.processes",
    "pipeline.embeddings.weights",
    "pipeline.identity",
    "pipeline.orchestration",
    "pipeline.tracking",
    "pipeline.training.progress",
    "stages._stage",
)
# The stages whose output comes from that very code.
_BOOKKEEPING_STAGES = ("resolve", "configure", "report", "watch")
_PREPARING_STAGES = ("tokenize", "numbers", "vectors", "embed")


class Code:
    """The workspace's code as it is now."""

    def __init__(self, root: Path = CODE_ROOT) -> None:
        self._root, self._closures = root, Closures(root)
        self._behind_results = cache(self._closure_behind_results)

    def _closure_behind_results(self, *modules: str) -> Digests:
        return self._closures.of(modules, _OUTSIDE_RESULTS)

    def of_stage(self, stage: str) -> Digests:
        if stage in _BOOKKEEPING_STAGES:
            return self._closures.of([f"stages.{stage}"])
        own = self._behind_results(f"stages.{stage}")
        if stage != "evaluate":
            return own
        # An edit of these reaches it through the model's own files, unless it was kept.
        covered = self._behind_results("stages.train") | self.of_preparation()
        return {path: digest for path, digest in own.items() if path not in covered}

    def of_training(self, recipe: Recipe) -> Digests:
        """Only the heads and the body in use, so that an edit of another retrains nothing."""
        return self._behind_results("stages.train", *modules_loaded_by_name(recipe))

    def of_preparation(self) -> Digests:
        """What turns questions into a network's inputs. The code that reads them is left out,
        since the hashes of the questions and answers stand for it."""
        preparing = self._behind_results(*(f"stages.{stage}" for stage in _PREPARING_STAGES))
        covered = self._behind_results("stages.download", "stages.train")
        return {path: digest for path, digest in preparing.items() if path not in covered}

    def files_to_run(self, *modules: str) -> list[Path]:
        """All that these modules need, for a machine that has no workspace."""
        return [Path(path) for path in self._closures.of(modules)]

    def of_parts(self) -> Digests:
        """Every head and body, and the practice rules: what a model may load by name."""
        parts = (
            f"pipeline.{kind}.{name}" for kind in ("heads", "bodies") for name in available(kind)
        )
        return self._behind_results(*parts, PRACTICE_MODULE)

    def every_file(self) -> set[str]:
        """All that any stage could load."""
        own = (
            path for folder in ("pipeline", "stages") for path in (self._root / folder).rglob("*")
        )
        files = (path for path in own if path.is_file() and path.suffix != ".pyc")
        used = (path for digests in self.digest_files().values() for path in digests)
        return {*used, *(path.relative_to(self._root).as_posix() for path in files)}

    def digest_files(self) -> dict[str, Digests]:
        """What the `code` stage writes, by file name."""
        stages = sorted(path.stem for path in (self._root / "stages").glob("[!_]*.py"))
        of_stages = {f"{stage}.json": self.of_stage(stage) for stage in stages if stage != "code"}
        return of_stages | {"parts.json": self.of_parts()}


def short_name(path: str) -> str:
    """`heads/count` for `pipeline/heads/count.py`."""
    return path.removeprefix("pipeline/").removesuffix(".py").removesuffix("/__init__")


def edited_files(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    """The short names of the files that both have and that differ.

    A file that only one has comes with another head or body, or with an edit of its importer.
    """
    return sorted(short_name(path) for path in before.keys() & after if before[path] != after[path])
