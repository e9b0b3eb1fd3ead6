"""The process that `live.followed` starts: copies a progress file to MLflow until input ends."""

import json
import sys
import threading
from pathlib import Path

from pipeline.core.processes import exit_with_parent
from pipeline.tracking.store import connect, tolerating_outage
from pipeline.tracking.sync import sync_run


def follow(progress: Path) -> None:
    last_call = threading.Event()

    def wait_for_end_of_input() -> None:
        sys.stdin.read()
        last_call.set()

    threading.Thread(target=wait_for_end_of_input, daemon=True).start()
    tried, ending = b"", False
    while not ending:
        ending = last_call.wait(timeout=1)
        content = progress.read_bytes() if progress.exists() else tried
        if content != tried:
            tried = content  # after a failure, the next epoch brings the next try
            run = json.loads(content)
            with tolerating_outage():
                sync_run(connect(), run, run["history"])


if __name__ == "__main__":
    exit_with_parent()
    follow(Path(sys.argv[1]))
