"""Remembers slow answers from one command to the next, in the workspace's .state/memo."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from pipeline.core.layout import PARAMS, home, state
from pipeline.core.storage import digest, file_digest, write_json

_LARGE_FILE_BYTES = 2**24


def remembered(key: Any, compute: Callable[[], Any]) -> Any:
    """What `compute` gave before for this key, or else gives now. Both are JSON values.

    The key must hold all that the answer depends on. Outside a workspace nothing is kept.
    """
    path = state("memo", f"{digest(key)[:32]}.json")
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    answer = compute()
    if (home() / PARAMS).exists():
        with suppress(OSError):  # a workspace that is read-only still answers
            write_json(path, answer)
    return answer


def remembered_digest(path: Path) -> str:
    """A file's SHA-256. A large file is read again only after it has been written to."""
    about = path.stat()
    if about.st_size < _LARGE_FILE_BYTES:
        return file_digest(path)
    key = ["sha256", str(path.resolve()), about.st_size, about.st_mtime_ns, about.st_ctime_ns]
    return remembered(key, lambda: file_digest(path))
