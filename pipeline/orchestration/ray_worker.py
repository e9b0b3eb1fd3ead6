"""The Ray actor. It is sent by value, so it imports nothing of this project."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

CHECKPOINTS = "[0-9]*.safetensors"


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

    def start(self, files: dict[str, str], arguments: list[str], threads: int) -> None:
        """Writes these small files, and starts Python with these arguments."""
        for name, text in files.items():
            (self.root / name).unlink(missing_ok=True)
            self.append(name, text.encode())
        environment = os.environ | {"OMP_NUM_THREADS": str(threads), "DVC_ROOT": str(self.root)}
        with (self.root / "log").open("wb") as log:
            self.process = subprocess.Popen(
                [sys.executable, *arguments], cwd=self.root, env=environment, stdout=log, stderr=log
            )
        self.log = (self.root / "log").open("rb")

    def poll(self, folder: str, known: list[str], stop: bool) -> dict[str, Any]:
        """The exit status if any, new output, the progress files and the newest checkpoint."""
        if stop:
            self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(timeout=0.5)
        status = self.process.returncode  # first, so that an ended run's last files are seen
        checkpoints = self.root / folder
        files = {}
        for path in [*sorted(checkpoints.glob(CHECKPOINTS))[-1:], *checkpoints.glob("*.json")]:
            if path.name not in known:
                with suppress(FileNotFoundError):  # already replaced
                    files[path.name] = path.read_bytes()
        output = self.log.read()
        if status is not None:
            self.log.close()
            shutil.rmtree(checkpoints, ignore_errors=True)
        return {"status": status, "output": output, "files": files}

    def close(self) -> None:
        self.scratch.cleanup()
