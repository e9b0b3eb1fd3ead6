"""Writes `run`'s options into params.yaml, keeping its comments, if the result is valid."""

import difflib
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from pipeline.config.params_file import PARAMS, load_params
from pipeline.config.project import Project
from pipeline.core.errors import UserError, warn
from pipeline.core.layout import home
from pipeline.core.storage import write_atomically
from pipeline.data.reader import read_drop
from pipeline.data.sources import local_path, source_digest
from pipeline.data.splits import load_parts
from pipeline.records import flatten


class Draft:
    def __init__(self) -> None:
        self._original = load_params()
        self._yaml = YAML()
        self._yaml.width, self._yaml.preserve_quotes = 200, True
        self._yaml.representer.add_representer(
            type(None), lambda writer, _: writer.represent_scalar("tag:yaml.org,2002:null", "null")
        )
        self._params = self._yaml.load(PARAMS)

    def set(self, keys: Sequence[str], value: Any) -> None:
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
        if keys[0] not in self._original:
            known = flatten(self._original)
            close = [key for key in known if key.endswith(f".{path}")]
            close = close or difflib.get_close_matches(path, [*known, *self._original], cutoff=0.4)
            hint = f" Did you mean {' or '.join(close[:6])}?" if close else ""
            raise UserError(f"unknown parameter {path!r}; --set takes a path in {PARAMS}.{hint}")
        try:
            self.set(keys, self._yaml.load(text))
        except YAMLError:
            raise UserError(f"the value of {path} is not valid YAML: {text!r}") from None

    def _text(self) -> str:
        text = io.StringIO()
        self._yaml.dump(self._params, text)
        return text.getvalue()

    def project(self) -> Project:
        return Project.of(YAML(typ="safe").load(self._text()))

    def pin_sources(self) -> None:
        """Records each local file's hash, which is how DVC comes to see that it changed."""
        project = self.project()
        profile = project.profiles[project.profile]
        for key, settings in (
            ("data", profile.data),
            ("vectors", profile.vectors),
            ("test", profile.test),
        ):
            path = local_path(settings, home())
            if path and (sha256 := source_digest(path)) != settings.sha256:
                # Read now, so that a bad file is refused before params.yaml comes to name it.
                if key == "data":
                    load_parts(profile.data, path)
                elif key == "test":
                    read_drop(path, "test")
                self.set(("profiles", project.profile, key, "sha256"), sha256)

    def save(self) -> None:
        if YAML(typ="safe").load(self._text()) != self._original:
            write_atomically(PARAMS, self._text())


def draft_of(profile: str | None, source: Path | None, assignments: Sequence[str]) -> Draft:
    draft = Draft()
    if profile:
        draft.set(["profile"], profile)
    for assignment in assignments:
        draft.assign(assignment)
    project = draft.project()
    if source:
        draft.set(("profiles", project.profile, "data", "source"), str(source))
    for path in (assignment.partition("=")[0].strip() for assignment in assignments):
        if winner := _overriding(project, path.split(".")):
            warn(f"{path} has no effect: profiles.{project.profile}.overrides.{winner} wins")
    return draft


def _overriding(project: Project, keys: list[str]) -> str | None:
    """The profile's override that hides the setting at these keys, if there is one."""
    if keys[0] == "profiles" or len(keys) < 3:
        return None
    owner, setting = keys[-3], ".".join(keys[-2:])
    if owner in project.every_model:
        written = flatten(project.every_model[owner].model_dump()).get(setting)
        if written == flatten(project.parameters(owner).model_dump(mode="json")).get(setting):
            return None
    overridden = flatten(project.profiles[project.profile].overrides.model_dump())
    return next((key for key in (f"models.{owner}.{setting}", setting) if key in overridden), None)
