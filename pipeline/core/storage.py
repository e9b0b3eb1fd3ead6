"""Atomic writes, versioned JSON and content hashes."""

import hashlib
import json
import os
import uuid
from pathlib import Path
from typing import Any

from pipeline.core.errors import UserError

MANIFEST = "manifest.json"


def write_atomically(path: Path, content: bytes | str) -> None:
    """A reader, even after a crash, finds the old content or the new and never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # A name of its own, as writers may race. `tempfile` would make it unreadable to others.
    partial = path.with_name(f".{uuid.uuid4().hex[:12]}{path.suffix}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, value: Any) -> None:
    write_atomically(path, json.dumps(value, indent=1, ensure_ascii=False) + "\n")


def check_format(found: Any, supported: int, where: Path) -> None:
    """Refuses a file whose version this release does not read."""
    if found == supported:
        return
    if found is None:
        fault = "does not say its `format`"
    elif found == str(supported):
        fault = "has its `format` in quotes, which make it text; take them away"
    else:
        fault = f"has format {found!r}"
    raise UserError(f"{where} {fault}. This release of cnaqanet reads format {supported}.")


def read_versioned(path: Path, supported: int) -> dict[str, Any]:
    """A JSON object that carries its version under `format`."""
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise UserError(f"{path} is damaged: {error}") from None
    check_format(content.get("format") if isinstance(content, dict) else None, supported, path)
    return content


def digest(value: Any) -> str:
    """The SHA-256 of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def seal(folder: Path, **facts: Any) -> None:
    """Hashes a finished stage output once, so that its readers need not hash gigabytes again."""
    folder.mkdir(parents=True, exist_ok=True)
    files = {
        path.relative_to(folder).as_posix(): file_digest(path)
        for path in folder.rglob("*")
        if path.is_file() and path.name != MANIFEST
    }
    write_json(folder / MANIFEST, {"format": 1, "fingerprint": digest([files, facts]), **facts})


def manifest(folder: Path) -> dict[str, Any]:
    """What `seal` wrote in a folder."""
    return read_versioned(folder / MANIFEST, 1)
