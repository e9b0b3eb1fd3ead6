"""Finds the runs that the edits since a commit have outdated, and keeps those that pass a trial."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pipeline.config.catalogue import Catalogue, Model
from pipeline.config.parameters import Parameters
from pipeline.config.params_file import ParamsFile
from pipeline.core.errors import UserError
from pipeline.core.imports import digest_of_file
from pipeline.identity.code import Digests, short_name
from pipeline.identity.kept import Edit, Kept, Statement, model_key
from pipeline.identity.model_store import last_model
from pipeline.identity.provenance import Provenance
from pipeline.identity.run_config import RunConfig
from pipeline.identity.today import Today
from pipeline.keeping.trial import differences_in_trial
from pipeline.orchestration.workspace import git
from pipeline.records.summary import Summary

_PACKAGES = ("pipeline", "stages")


@dataclass(frozen=True)
class _Outdated:
    """A model with a run that only its code sets apart from what the workspace would make."""

    profile: str
    name: str
    parameters: Parameters  # as the run has them, and so as its code reads them
    then: dict[str, Digests]
    now: dict[str, Digests]

    @property
    def files(self) -> dict[str, str | None]:
        """What the old code must have to be the run's. A data file that it lacked is None."""
        data = (path for code in self.now.values() for path in code if not path.endswith(".py"))
        then = {path: own for code in self.then.values() for path, own in code.items()}
        return {**dict.fromkeys(data), **then}


@dataclass
class Findings:
    kept: list[str] = field(default_factory=list)
    changed: dict[str, str] = field(default_factory=dict)  # each model with what differs
    stale_before: list[str] = field(default_factory=list)  # at the commit already


def _runs_of(today: Today, catalogue: Catalogue, model: Model) -> Iterator[Provenance]:
    """Its records and models, and the configuration that its checkpoints go by."""
    layout, runs = today.params.layout, catalogue.runs(model.name)
    for run in runs:
        if record := Summary.find(layout.published(run.name)):
            yield record
        if trained := last_model(layout, run):
            yield trained.provenance
    if layout.config(model.name).exists():
        config = RunConfig.load(layout.config(model.name))
        yield from (
            config.provenance(run.seed) for run in runs if config.checkpoints(run.seed).exists()
        )


def _outdated_on(params: ParamsFile) -> Iterator[_Outdated]:
    today, catalogue = Today(params), Catalogue(params)
    for model in catalogue.valid_models():
        current, seen = today.provenance(model.parameters), []
        for made in _runs_of(today, catalogue, model):
            then = today.code_of(made)
            now = {kind: getattr(current, kind) for kind in then}
            is_this_model = not today.changes_since(made, model.parameters).parameters
            if is_this_model and then != now and then not in seen:
                seen.append(then)
                yield _Outdated(params.profile, model.name, made.parameters, then, now)


def _commit(name: str) -> str:
    try:
        return git("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
    except UserError:
        raise UserError(f"--since takes a commit, and git knows none called {name!r}") from None


def _check_out(commit: str, paths: Iterable[str], folder: Path) -> None:
    """The commit's code, with those of these further files that it has."""
    further = (path for path in paths if path.partition("/")[0] not in _PACKAGES)
    literal, archive = "--literal-pathspecs", folder.with_suffix(".zip")
    names = git(literal, "ls-tree", "-z", "--name-only", commit, "--", *_PACKAGES, *further)
    git(literal, "archive", f"--output={archive}", commit, "--", *filter(None, names.split("\0")))
    shutil.unpack_archive(archive, folder)


def _copy(paths: Iterable[str], folder: Path) -> None:
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / path)


def _edits(passed: Iterable[_Outdated]) -> list[Edit]:
    """Models whose code changed in the same way share an entry."""
    edits: dict[str, Edit] = {}
    for model in passed:
        for kind, then in model.then.items():
            now = model.now[kind]
            paths = sorted(path for path in {*then, *now} if then.get(path) != now.get(path))
            if files := {path: (then.get(path), now.get(path)) for path in paths}:
                edit = edits.setdefault(repr((kind, files)), Edit(of=kind, files=files, models={}))
                edit.models[model_key(model.parameters)] = f"{model.name} on {model.profile}"
    return list(edits.values())


def keep(params: dict[str, Any], why: str, since: str) -> Findings:
    """Looks at every profile, and adds the models that pass to kept.json."""
    commit, found = _commit(since), Findings()
    profiles = {name: ParamsFile.parse(params, name) for name in ParamsFile.parse(params).profiles}
    outdated = [model for profile in profiles.values() for model in _outdated_on(profile)]
    passed: list[_Outdated] = []
    with tempfile.TemporaryDirectory() as scratch:
        committed = Path(scratch, "committed")
        _check_out(commit, {path for model in outdated for path in model.files}, committed)
        # A run may have been made with uncommitted files, which serve if they are still as then.
        trials: dict[tuple[str, frozenset[str]], list[_Outdated]] = defaultdict(list)
        for model in outdated:
            others = {p for p, own in model.files.items() if digest_of_file(committed, p) != own}
            lost = sorted(p for p in others if digest_of_file(Path(), p) != model.files[p])
            if any(digest_of_file(committed, p) == digest_of_file(Path(), p) for p in lost):
                found.stale_before.append(f"{model.name} on {model.profile}")
            elif lost:
                names = ", ".join(map(short_name, lost))
                found.changed[model.name] = f"{since} lacks the code that made it ({names})"
            else:
                trials[model.profile, frozenset(others)].append(model)
        for number, ((profile, uncommitted), models) in enumerate(trials.items()):
            old, new = Path(scratch, f"old-{number}"), Path(scratch, f"new-{number}")
            shutil.copytree(committed, old)
            _copy(uncommitted, old)
            _copy(Today(profiles[profile]).code.every_file(), new)
            recipes = {model.name: model.parameters for model in models}
            faults = differences_in_trial(profiles[profile], recipes, old, new)
            found.changed |= {name: f"on {profile}, {fault}" for name, fault in faults.items()}
            passed += [model for model in models if model.name not in faults]
    if passed:
        kept = Kept.load()
        kept.statements.append(Statement(why=why, since=commit, edits=_edits(passed)))
        kept.save()
    found.kept = list(dict.fromkeys(own.name for own in passed if own.name not in found.changed))
    return found
