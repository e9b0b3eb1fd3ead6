"""When a recorded run started and ended, as well as that can be known."""

import subprocess
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from pipeline.records import Record

MEASURED = "measured"


class Times(NamedTuple):
    started: float  # in seconds since 1970
    finished: float
    source: str


def times_of(record: Record) -> Times:
    """A record of the first release has no times. It ended no later than it was first kept."""
    started, finished = (getattr(record.summary, key, None) for key in ("started", "finished"))
    if started and finished:
        return Times(_seconds(started), _seconds(finished), MEASURED)
    path = record.folder / "metrics.json"
    committed = _committed(path)
    end, event = (committed, "committed") if committed else (path.stat().st_mtime, "written")
    if record.history.empty:
        return Times(end, end, f"unknown: trained elsewhere, and its record was then {event}")
    source = f"estimated: training is counted back from when the record was {event}"
    return Times(end - float(record.history["seconds"].sum()), end, source)


def _seconds(time: str | datetime) -> float:
    return datetime.fromisoformat(str(time)).timestamp()


def _committed(path: Path) -> float | None:
    """When the file was committed as it is now. Its own time is only that of the checkout."""

    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", *arguments, "--", path.name]
        ran = subprocess.run(command, cwd=path.parent, capture_output=True, text=True, check=False)
        return ran.stdout.strip()

    time = git("log", "-1", "--no-show-signature", "--format=%at")
    return float(time) if time and not git("status", "--porcelain") else None
