"""Makes a workspace: git, DVC, the parameters, and the code that the stages hash."""

import shutil
import subprocess
from pathlib import Path

from pipeline.core.errors import UserError

_INSTALLED = Path(__file__).parents[2]
_FILES = ("params.yaml", "dvc.yaml", "studies/dvc.yaml", ".dvcignore", ".gitignore", ".dvc/config")


def template(name: str) -> Path:
    """A wheel carries these files inside the package; a checkout has them at its root."""
    packaged = _INSTALLED / "pipeline" / "template"
    return (packaged if packaged.is_dir() else _INSTALLED) / name


def create_workspace(folder: Path) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UserError(f"{folder} exists and is not an empty folder")
    if not shutil.which("git"):
        raise UserError("a workspace needs git, which is not installed")
    skipped = shutil.ignore_patterns("__pycache__", "template")
    for package in ("pipeline", "stages"):
        shutil.copytree(_INSTALLED / package, folder / package, ignore=skipped)
    for name in _FILES:
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copyfile(template(name), folder / name)
    (folder / ".dvc" / ".gitignore").write_text("/config.local\n/tmp\n/cache\n")
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    subprocess.run(["git", "add", "."], cwd=folder, check=True)
    # `dvc exp` needs a first commit, and git may not yet know who the user is.
    known = subprocess.run(["git", "var", "GIT_AUTHOR_IDENT"], cwd=folder, capture_output=True)
    author = ["-c", "user.name=cnaqanet", "-c", "user.email="] if known.returncode else []
    commit = ["git", *author, "commit", "--quiet", "-m", "Start a cnaqanet workspace"]
    subprocess.run(commit, cwd=folder, check=False)
