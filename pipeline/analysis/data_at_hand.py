"""Finds the text behind a record in this workspace, without a download."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from pipeline.config.params_file import ParamsFile
from pipeline.core.errors import UserError
from pipeline.core.layout import home, state
from pipeline.data import sources
from pipeline.data.questions import Corpus
from pipeline.data.reader import read_drop
from pipeline.data.splits import load_parts

IsWanted = Callable[[str], bool]  # judges a hash of questions


def local_source(project: ParamsFile, on: str | None = None) -> Path | None:
    """Where the profile's questions, or a further set's, would be. None if they are generated."""
    if on:
        return sources.local_path(project.active.evaluate_on[on], home())
    data = project.active.data
    if data.generator and not data.source:
        return None
    return sources.local_path(data, home()) or state("downloads", sources.DROP.name)


class DataAtHand:
    """The data may have changed since a run, so each method checks the hash of what it finds.
    Its `UserError` says why it has nothing."""

    def __init__(self, project: ParamsFile) -> None:
        self._project = project

    def part(self, name: str, is_wanted: IsWanted) -> Corpus:
        """`train` or `dev`, as the `download` stage last wrote it or else from the source."""
        folder = self._project.layout.data("corpus", name)
        if folder.exists() and is_wanted((stored := Corpus.load(folder)).identity()):
            return stored
        return self._checked(self._parts_of_source.get(name), is_wanted, "data")

    def further_set(self, on: str, is_wanted: IsWanted) -> Corpus:
        path = local_source(self._project, on)
        corpus = read_drop(path) if path and path.exists() else None
        return self._checked(corpus, is_wanted, f"evaluate_on.{on}")

    @cached_property
    def _parts_of_source(self) -> dict[str, Corpus]:
        path = local_source(self._project)
        return {} if path and not path.exists() else load_parts(self._project.active.data, path)

    def _checked(self, corpus: Corpus | None, is_wanted: IsWanted, key: str) -> Corpus:
        if corpus and is_wanted(corpus.identity()):
            return corpus
        fault = "the data here is not that of the records" if corpus else "the data is not here"
        raise UserError(f"{fault} (name it in profiles.{self._project.profile}.{key}.source)")
