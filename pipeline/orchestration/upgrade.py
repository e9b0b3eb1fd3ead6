"""`cnaqanet upgrade`: brings a workspace's copy of the code up to the installed release.

Each release is a commit that holds only its files, on top of the release before it. Merging that
commit is an ordinary three-way merge, and so keeps the user's edits.
"""

import json
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from pipeline.config.parts import parts_of
from pipeline.core.errors import UserError
from pipeline.core.imports import Closures
from pipeline.core.layout import CODE_ROOT, PARAMS, Layout, state
from pipeline.core.storage import digest, file_digest, read_versioned, write_json
from pipeline.identity.code import Code
from pipeline.identity.kept import STANDS_FOR, kept_folder
from pipeline.identity.run_config import RunConfig
from pipeline.orchestration.workspace import FIRST_COMMIT, RELEASED_PATHS, copy_release, git
from pipeline.records.summary import Summary

_RELEASE_COMMIT = "Bring in a release of cnaqanet"
# The old file lives on to keep its name importable, so git cannot see that these were moved.
_MOVED = {
    "pipeline/model/encoder.py": "pipeline/bodies/qanet/encoder.py",
    "pipeline/model/words.py": "pipeline/bodies/qanet/words.py",
    "pipeline/model/hints.py": "pipeline/bodies/finetuned/hints.py",
    "pipeline/model/pairs.py": "pipeline/bodies/finetuned/pairs.py",
}


def _last_release() -> str:
    subjects = [f"--grep=^{subject}$" for subject in (FIRST_COMMIT, _RELEASE_COMMIT)]
    if commit := git("log", "-1", "--topo-order", "--format=%H", *subjects):
        return commit
    raise UserError("`cnaqanet init` did not make this workspace. In a clone, use `git pull`.")


def _merge_change(change: Callable[[Path], None]) -> bool:
    """Merges what `change` does to a copy of the last release. False if it does nothing."""
    last = _last_release()
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch, "tree")
        tree.mkdir()
        apart = {"GIT_INDEX_FILE": str(Path(scratch, "index")), "GIT_WORK_TREE": str(tree)}
        git("read-tree", "--reset", "-u", last, **apart)
        change(tree)
        git("add", "--all", **apart)
        changed = git("write-tree", **apart)
    if changed == git("rev-parse", f"{last}^{{tree}}"):
        return False
    release = git("commit-tree", changed, "-p", last, "-m", _RELEASE_COMMIT)
    try:
        git("merge", "--quiet", "-m", "Upgrade the workspace's code", release)
    except UserError:
        _refuse_conflicts()
        raise
    return True


def _refuse_conflicts() -> None:
    if conflicts := git("diff", "--name-only", "--diff-filter=U").splitlines():
        raise UserError(
            f"your edits and the release's conflict in {', '.join(conflicts)}. Resolve and commit "
            "them, then run `cnaqanet upgrade` again; `git merge --abort` goes back."
        )


def _move_files(tree: Path) -> None:
    for old, new in _MOVED.items():
        if (tree / old).exists() and not (tree / new).exists():
            os.renames(tree / old, tree / new)


def _replace_files(tree: Path) -> None:
    """The parameters are the user's, and every release reads those of the ones before."""
    parameters = (tree / PARAMS).read_bytes()
    for package in ("pipeline", "stages"):
        shutil.rmtree(tree / package)
    copy_release(tree)
    (tree / PARAMS).write_bytes(parameters)


def _first_release_hash(config: RunConfig) -> str:
    """What the first release would give the workspace's training code as it is now."""
    modules = ["pipeline.training.job", *(p.module for p in parts_of(config.parameters.network))]
    paths = sorted(Path(path) for path in Closures(Path()).of(modules) if path.endswith(".py"))
    return digest([(path.as_posix(), file_digest(path)) for path in paths])


def _keep_current_models() -> None:
    for path in Path("data").glob("*/models/*/model.json"):
        stored = read_versioned(path, 1)
        config, run = RunConfig.model_validate(stored["config"]), path.parent.name
        kept = kept_folder(config.profile, run)
        if config.code == _first_release_hash(config) and not kept.exists():
            shutil.copytree(path.parent, kept, ignore=shutil.ignore_patterns(path.name))
            record = Summary.find(Layout(config.profile).published(run))
            commit = record.commit if record and record.run_id == stored["run_id"] else None
            write_json(kept / path.name, stored | {"commit": commit})


def _vouch_for_kept_models() -> None:
    code = Code(Path.cwd())
    for path in state("kept").glob("*/*/model.json"):
        stored = json.loads(path.read_bytes())
        if STANDS_FOR not in stored:
            parameters = RunConfig.model_validate(stored["config"]).parameters
            write_json(path, stored | {STANDS_FOR: code.of_training(parameters)})


def upgrade_workspace() -> bool:
    """Upgrades the current folder, and says whether there was anything to bring in."""
    if CODE_ROOT.resolve() == Path.cwd():
        raise UserError("this folder is the installed release itself. In a clone, use `git pull`.")
    _last_release()
    _refuse_conflicts()
    _keep_current_models()
    # One by one, since git refuses to add a path that an older workspace does not have.
    if edited := [path for path in RELEASED_PATHS if git("status", "--porcelain", "--", path)]:
        git("add", "--all", "--", *edited)
        git("commit", "--quiet", "-m", "Save edits before an upgrade", "--", *edited)
    _merge_change(_move_files)
    changed = _merge_change(_replace_files)
    _vouch_for_kept_models()
    return changed
