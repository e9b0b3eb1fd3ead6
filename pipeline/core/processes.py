"""Keeps a killed run from leaving workers behind."""

import os
import threading
import time


def exit_with_parent() -> None:
    """An orphan would go on holding its run's lock and writing its outputs."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
