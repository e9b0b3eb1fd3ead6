"""The script that `_process.Command` starts: one command, run with the code in a given folder.

    python -P _worker.py CODE FAILURE_FD ARGUMENT...

If the command fails, its message or traceback goes to that descriptor and is not printed.
"""

import os
import signal
import sys
import threading
import time
import traceback


def _exit_with(parent: int) -> None:
    """An orphaned run would go on holding the workspace's lock."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def main() -> None:
    code, descriptor, *arguments = sys.argv[1:]
    threading.Thread(target=_exit_with, args=[os.getppid()], daemon=True).start()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # even if the caller ignores it
    os.environ.pop("FORCE_COLOR", None)  # Jupyter sets it, and cannot redraw our progress bars
    sys.argv = ["cnaqanet", *arguments]
    sys.path.insert(0, code)
    try:
        from pipeline.cli.app import run_app

        return run_app()
    except SystemExit as ending:
        if not isinstance(ending.code, str):
            raise
        failure = ending.code
    except Exception:
        failure = traceback.format_exc()
    os.write(int(descriptor), failure.encode(errors="backslashreplace"))
    sys.exit(1)


if __name__ == "__main__":
    main()
