"""Which commit holds the code and parameters of a run."""

import re
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from pipeline.config.parameters import flatten
from pipeline.core.errors import UserError
from pipeline.core.layout import PARAMS
from pipeline.core.storage import write_json
from pipeline.core.yaml_text import parse_yaml

_NOTE = "commit.json"
# What `run` writes for `--profile` and `--source`. A record names its profile and holds hashes of
# its data, so the commit need not have these.
_PROFILE_AND_SOURCES = re.compile(r"profile|profiles\..+\.(source|sha256|passages_hash)")


class Commit(BaseModel):
    commit: str | None = None
    dirty: bool | None = None  # whether the code or the parameters had uncommitted changes

    @classmethod
    def now(cls, code_files: Iterable[str] = ()) -> "Commit":
        """`code_files` are looked at too, wherever in the workspace they are."""
        head = _git("rev-parse", "HEAD")
        if head is None:
            return cls()
        paths = {"pipeline", "stages", *code_files}
        changes = _git("status", "--porcelain", "--untracked-files=normal", "--", *paths)
        return cls(commit=head, dirty=changes != "" or _has_edited_parameters())

    def note(self, checkpoints: Path) -> None:
        """Keeps this for a run that is starting. By its end, the files may have moved on."""
        write_json(checkpoints / _NOTE, self.model_dump())

    @classmethod
    def noted(cls, checkpoints: Path) -> "Commit | None":
        path = checkpoints / _NOTE
        return cls.model_validate_json(path.read_bytes()) if path.exists() else None


def _has_edited_parameters() -> bool:
    committed = _git("show", f"HEAD:./{PARAMS}")
    return committed is None or _settings_in(committed) != _settings_in(PARAMS.read_bytes())


def _settings_in(text: str | bytes) -> dict[str, Any] | None:
    """None for a file that is being edited, and holds no parameters just now."""
    try:
        loaded = parse_yaml(text, str(PARAMS))
    except UserError:
        return None
    if not isinstance(loaded, dict):
        return None
    flat = flatten(loaded)
    return {key: flat[key] for key in flat if not _PROFILE_AND_SOURCES.fullmatch(key)}


def _git(*arguments: str) -> str | None:
    command = ["git", "--literal-pathspecs", "--no-optional-locks", *arguments]
    git = subprocess.run(
        command, capture_output=True, encoding="utf-8", errors="replace", check=False
    )
    return git.stdout.strip() if git.returncode == 0 else None
