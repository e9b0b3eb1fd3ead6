"""The Ray actor. It is sent by value, so it imports nothing of this project."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any


class Worker:
    """Holds a scratch workspace, and trains in it with the code that the driver sent."""

    def __init__(self) -> None:
        self.scratch = tempfile.TemporaryDirectory(prefix="cnaqanet-")
        self.root = Path(self.scratch.name)

    def append(self, name: str, chunk: bytes) -> None:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(chunk)

    def start(self, arguments: list[str], threads: int) -> None:
        environment = os.environ | {"OMP_NUM_THREADS": str(threads), "DVC_ROOT": str(self.root)}
        with (self.root / "log").open("wb") as log:
            self.process = subprocess.Popen(
                [sys.executable, *arguments], cwd=self.root, env=environment, stdout=log, stderr=log
            )
        self.log = (self.root / "log").open("rb")

    def poll(self, folder: str, known: list[str]) -> dict[str, Any]:
        """The exit status if any, new output, the progress file and the newest checkpoint."""
        time.sleep(0.5)
        status = self.process.poll()  # first, so that an ended run's last files are seen
        newest = sorted((self.root / folder).glob("[0-9]*.safetensors"))[-1:]
        files = {}
        for path in [*newest, self.root / folder / "progress.json"]:
            try:
                if path.name not in known:
                    files[path.name] = path.read_bytes()
            except FileNotFoundError:  # not yet written, or already replaced
                pass
        return {"status": status, "output": self.log.read(), "files": files}

    def close(self) -> None:
        self.scratch.cleanup()
