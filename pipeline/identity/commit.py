"""Which commit holds the code and parameters of a run."""

import subprocess
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel

from pipeline.core.layout import PARAMS
from pipeline.core.storage import write_json

_NOTE = "commit.json"


class Commit(BaseModel):
    commit: str | None = None
    dirty: bool | None = None  # whether the code or the parameters had uncommitted changes

    @classmethod
    def now(cls, code_files: Iterable[str] = ()) -> "Commit":
        """`code_files` are looked at too, wherever in the workspace they are."""
        head = _git("rev-parse", "HEAD")
        if head is None:
            return cls()
        paths = {str(PARAMS), "pipeline", "stages", *code_files}
        changes = _git("status", "--porcelain", "--untracked-files=normal", "--", *paths)
        return cls(commit=head, dirty=changes != "")

    def note(self, checkpoints: Path) -> None:
        """Keeps this for a run that is starting. By its end, the files may have moved on."""
        write_json(checkpoints / _NOTE, self.model_dump())

    @classmethod
    def noted(cls, checkpoints: Path) -> "Commit | None":
        path = checkpoints / _NOTE
        return cls.model_validate_json(path.read_bytes()) if path.exists() else None


def _git(*arguments: str) -> str | None:
    command = ["git", "--literal-pathspecs", "--no-optional-locks", *arguments]
    git = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    return git.stdout.strip() if git.returncode == 0 else None
