"""Writes `run`'s options into params.yaml, keeping its comments, if the result is valid."""

import difflib
import io
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from pipeline.config.further_sets import read_set
from pipeline.config.parameters import flatten
from pipeline.config.params_file import load_params
from pipeline.config.project import Project
from pipeline.core.errors import UserError
from pipeline.core.layout import PARAMS, home
from pipeline.core.storage import write_atomically
from pipeline.core.yaml_text import DEEPEST, parse_yaml, too_deep
from pipeline.data.passage_list import PassageList
from pipeline.data.reader import read_drop
from pipeline.data.settings import Source
from pipeline.data.sources import local_path, source_digest
from pipeline.data.splits import load_parts


class EditedParams:
    """params.yaml with edits that are not saved yet."""

    def __init__(self) -> None:
        self.assigned: list[str] = []  # the dotted paths that `assign` has set
        self._original = load_params()
        self.original_profile = self._original.get("profile")
        self._yaml = YAML()
        self._yaml.width, self._yaml.preserve_quotes = 200, True
        self._yaml.representer.add_representer(
            type(None), lambda writer, _: writer.represent_scalar("tag:yaml.org,2002:null", "null")
        )
        self._params = self._yaml.load(PARAMS)
        self._project: Project | None = None

    def set(self, keys: Sequence[str], value: Any) -> None:
        self._project = None
        mapping = self._params
        for key in keys[:-1]:
            mapping = mapping.setdefault(key, {})
            if not isinstance(mapping, dict):
                raise UserError(f"cannot set {'.'.join(keys)}: {key} is not a mapping")
        mapping[keys[-1]] = value

    def assign(self, assignment: str) -> None:
        """KEY=VALUE, with a dotted path from the top of the file and a YAML value."""
        path, equals, text = (part.strip() for part in assignment.partition("="))
        keys = path.split(".")
        if not equals:
            raise UserError(f"--set takes KEY=VALUE, and got {assignment!r}")
        if len(keys) > DEEPEST:
            raise too_deep("the key of --set")
        if keys[0] not in self._original:
            known = flatten(self._original)
            close = [key for key in known if key.endswith(f".{path}")]
            close = close or difflib.get_close_matches(path, [*known, *self._original], cutoff=0.4)
            hint = f" Did you mean {' or '.join(close[:6])}?" if close else ""
            raise UserError(f"unknown parameter {path!r}; --set takes a path in {PARAMS}.{hint}")
        parse_yaml(text, f"the value of {path}")  # the reader that keeps its style has no limits
        self.set(keys, self._yaml.load(text))
        self.assigned.append(path)

    def _text(self) -> str:
        text = io.StringIO()
        self._yaml.dump(self._params, text)
        return text.getvalue()

    def project(self) -> Project:
        if self._project is None:
            self._project = Project.of(parse_yaml(self._text(), str(PARAMS)))
        return self._project

    def pin_sources(self) -> None:
        """Checks each new local file, and records its hash for a clone that lacks the file."""
        project = self.project()
        profile = project.active
        place = ("profiles", project.profile)
        data = profile.data
        if listed := PassageList.of(data):
            self.set((*place, "data", "passages_hash"), listed.hash)
        self._pin((*place, "data"), data, partial(load_parts, data))
        self._pin((*place, "vectors"), profile.vectors, None)
        self._pin((*place, "test"), profile.test, partial(read_drop, part="test"))
        for name, settings in profile.evaluate_on.items():
            keys = (*place, "evaluate_on", name)
            self._pin(keys, settings, partial(read_set, name))
            if (path := local_path(settings, home())) and path.is_relative_to(home()):
                self.set((*keys, "source"), _portable(path))

    def _pin(
        self, keys: Sequence[str], settings: Source, read: Callable[[Path], object] | None
    ) -> None:
        path = local_path(settings, home())
        if path and (sha256 := source_digest(path)) != settings.sha256:
            if read:  # now, so that a bad file is refused before params.yaml comes to name it
                read(path)
            self.set((*keys, "sha256"), sha256)

    def save(self) -> None:
        if parse_yaml(self._text(), str(PARAMS)) != self._original:
            write_atomically(PARAMS, self._text())


def edited_params(
    profile: str | None, source: Path | None, assignments: Sequence[str]
) -> EditedParams:
    draft = EditedParams()
    if profile:
        draft.set(["profile"], profile)
    for assignment in assignments:
        draft.assign(assignment)
    project = draft.project()
    if source:
        draft.set(("profiles", project.profile, "data", "source"), _portable(source))
    return draft


def _portable(path: Path) -> str:
    """A path inside the workspace is stored from its root, so that it holds in every clone."""
    return (path.relative_to(home()) if path.is_relative_to(home()) else path).as_posix()
