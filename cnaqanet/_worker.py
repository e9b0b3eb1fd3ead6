"""The other end of `_process.Process`. Only plain values and DataFrames pass between the two."""

import json
import os
import signal
import sys
import tempfile
import traceback
from contextlib import redirect_stdout, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from cnaqanet import _launch
from cnaqanet._process import UserError

_NEEDED_IN_A_WORKSPACE = "pipeline/analysis/frames.py"


class Worker:
    """Each method imports `pipeline` for itself, once it is settled whose copy that is."""

    def find(self, folder: Path) -> Path:
        from pipeline.core.copies import find_workspace

        workspace = find_workspace(folder) if folder.is_dir() else None
        if workspace is None:
            raise UserError(f"{folder} is not a workspace. Make one with `cnaqanet init DIR`.")
        if not (workspace / _NEEDED_IN_A_WORKSPACE).exists():
            raise UserError(f"{workspace} has an earlier release's code; run `cnaqanet upgrade`")
        return workspace

    def frame(self, workspace: Path, profile: str | None, name: str, *arguments: Any) -> Any:
        """One of the DataFrames of `pipeline.analysis.frames`."""
        from pipeline.core.copies import use_code_in

        os.chdir(workspace)
        use_code_in(workspace)
        from pipeline.analysis import frames
        from pipeline.cli.common import open_project
        from pipeline.core.errors import plain_failures

        with plain_failures():
            return getattr(frames, name)(open_project(profile), *arguments)

    def command(self, folder: Path, arguments: list[str]) -> None:
        """What `cnaqanet` does with these arguments in this folder."""
        os.chdir(folder)
        sys.argv = ["cnaqanet", *arguments]
        try:
            _launch.main()
        except SystemExit as ending:
            if ending.code:
                raise
        finally:
            sys.stdout.flush()

    def json_of(self, folder: Path, arguments: list[str]) -> Any:
        """The value that the command prints."""
        with tempfile.TemporaryFile("w+", encoding="utf-8") as printed, redirect_stdout(printed):
            self.command(folder, arguments)
            printed.seek(0)
            return json.load(printed)

    def load(self, folder: Path) -> None:
        from pipeline.core.errors import plain_failures
        from pipeline.inference.exported import ExportedModel

        self._plain_failures = plain_failures
        with plain_failures():
            self._model = ExportedModel(folder)

    def explain(self, texts: list[tuple[str, str]]) -> list[dict[str, Any]]:
        with self._plain_failures():
            return self._model.explain(texts)


def _reply(worker: Worker, method: str, arguments: tuple[Any, ...]) -> tuple[Any, Exception | None]:
    try:
        return getattr(worker, method)(*arguments), None
    except UserError as error:
        return None, error
    except SystemExit as ending:  # how a command ends after a user's mistake
        if isinstance(ending.code, str):
            return None, UserError(ending.code.removeprefix("error: "))
        return None, UserError(f"cnaqanet ended with status {ending.code}, and has printed why")
    except Exception:  # its class may exist only in this process
        return None, RuntimeError(traceback.format_exc())


def serve(connection: Connection) -> None:
    from pipeline.core.processes import exit_with_parent

    exit_with_parent()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # even if the caller ignores it
    os.environ.pop("FORCE_COLOR", None)  # Jupyter sets it, and cannot redraw our progress bars
    worker = Worker()
    with suppress(EOFError, ConnectionError, KeyboardInterrupt):
        while request := connection.recv():
            connection.send(_reply(worker, *request))


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
