"""Makes a workspace: git, DVC, the parameters, and its own copy of the code."""

import os
import shutil
import subprocess
from contextlib import chdir
from pathlib import Path

from pipeline.core.errors import UserError, warn
from pipeline.core.layout import CODE_ROOT
from pipeline.identity.kept import KEPT, Kept

FIRST_COMMIT = "Start a cnaqanet workspace"
_PACKAGES = ("pipeline", "stages")
_FILES = (
    "params.yaml",
    "dvc.yaml",
    "passages/fifth.txt",
    ".dvcignore",
    ".gitignore",
    ".dvc/config",
)
RELEASED_PATHS = (*_PACKAGES, *_FILES, KEPT.name)


def template(name: str) -> Path:
    """A wheel carries these files inside the package; a checkout has them at its root."""
    packaged = CODE_ROOT / "pipeline" / "template"
    return (packaged if packaged.is_dir() else CODE_ROOT) / name


def git(*arguments: str, **variables: str) -> str:
    """Runs git in the current folder. If it does not know the user yet, cnaqanet is the author."""
    known = subprocess.run(["git", "var", "GIT_AUTHOR_IDENT"], capture_output=True, check=False)
    author = ["-c", "user.name=cnaqanet", "-c", "user.email="] if known.returncode else []
    command, environment = ["git", *author, *arguments], os.environ | variables
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise UserError(f"git {arguments[0]} failed: {(done.stderr or done.stdout).strip()}")
    return done.stdout.strip()


def copy_release(folder: Path) -> None:
    skipped = shutil.ignore_patterns("__pycache__", "template", ".watched.json")
    for package in _PACKAGES:
        shutil.copytree(CODE_ROOT / package, folder / package, ignore=skipped)
    for name in _FILES:
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copyfile(template(name), folder / name)
    Kept().save(folder)
    (folder / ".dvc" / ".gitignore").write_text("/config.local\n/tmp\n/cache\n")


def create_workspace(folder: Path) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UserError(f"{folder} exists and is not an empty folder")
    if not shutil.which("git"):
        raise UserError("a workspace needs git, which is not installed")
    copy_release(folder)
    with chdir(folder):
        git("init", "--quiet")
        git("add", ".")
        try:
            git("commit", "--quiet", "-m", FIRST_COMMIT)
        except UserError as error:
            warn(f'{error}\n`dvc exp` and `upgrade` need: git commit -m "{FIRST_COMMIT}"')
