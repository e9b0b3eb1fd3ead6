"""`cnaqanet upgrade`: brings a workspace's copy of the code up to the installed release.

Each release is a commit that holds only its files, on top of the release before it. Merging that
commit is an ordinary three-way merge, and so keeps the user's edits.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from pipeline.core.errors import UserError, warn
from pipeline.core.layout import CODE_ROOT, PARAMS
from pipeline.identity.kept import KEPT
from pipeline.orchestration.stage_files import remove_generated_files
from pipeline.orchestration.workspace import FIRST_COMMIT, RELEASED_PATHS, copy_release, git

_RELEASE_COMMIT = "Bring in a release of cnaqanet"
_WORKSPACES_COMMAND = "from pipeline.cli.app import run_app; run_app()"


def _last_release() -> str:
    subjects = [f"--grep=^{subject}$" for subject in (FIRST_COMMIT, _RELEASE_COMMIT)]
    if commit := git("log", "-1", "--topo-order", "--format=%H", *subjects):
        return commit
    raise UserError("`cnaqanet init` did not make this workspace. In a clone, use `git pull`.")


def _commit_of_installed_release(last: str) -> str | None:
    """None if it is the last release. The parameters are the user's, and stay as they began."""
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch, "tree")
        copy_release(tree)
        apart = {"GIT_INDEX_FILE": str(Path(scratch, "index")), "GIT_WORK_TREE": str(tree)}
        git("add", "--all", **apart)
        git("reset", "--quiet", last, "--", str(PARAMS), **apart)
        files = git("write-tree", **apart)
    if files == git("rev-parse", f"{last}^{{tree}}"):
        return None
    return git("commit-tree", files, "-p", last, "-m", _RELEASE_COMMIT)


def _refuse_conflicts() -> None:
    if conflicts := git("diff", "--name-only", "--diff-filter=U").splitlines():
        raise UserError(
            f"your edits and the release's conflict in {', '.join(conflicts)}. Resolve and commit "
            "them, then run `cnaqanet upgrade` again; `git merge --abort` goes back."
        )


def _commit(paths: tuple[str, ...], message: str) -> None:
    # One by one, since git refuses to add a path that an older workspace does not have.
    if edited := [path for path in paths if git("status", "--porcelain", "--", path)]:
        git("add", "--all", "--", *edited)
        git("commit", "--quiet", "-m", message, "--", *edited)


def _keep_runs(before: str) -> None:
    """With the workspace's own code, which has the user's heads."""
    options = ["--why", "An upgrade of cnaqanet", "--since", before]
    if subprocess.call([sys.executable, "-c", _WORKSPACES_COMMAND, "keep", *options]):
        warn(f"some runs are stale. To try again: cnaqanet keep --why TEXT --since {before[:12]}")
    _commit((KEPT.name,), "Keep the runs that the upgrade leaves as they are")


def upgrade_workspace() -> bool:
    """Upgrades the current folder, and says whether there was anything to bring in."""
    if CODE_ROOT.resolve() == Path.cwd():
        raise UserError("this folder is the installed release itself. In a clone, use `git pull`.")
    last = _last_release()
    _refuse_conflicts()
    if release := _commit_of_installed_release(last):
        _commit(RELEASED_PATHS, "Save edits before an upgrade")
        try:
            git("merge", "--quiet", "--no-ff", "-m", "Upgrade the workspace's code", release)
        except UserError:
            _refuse_conflicts()
            raise
    # Also true when the user has just committed a merge that had conflicts.
    *before, merged = git("log", "-1", "--format=%P").split() or [""]
    if before and merged == (release or last):
        remove_generated_files()  # they are of the earlier release's definitions
        _keep_runs(before[0])
    return bool(release)
