"""Keeps a killed run from leaving workers behind."""

import os
import threading
import time
from contextlib import suppress

import psutil


def exit_with_parent() -> None:
    """An orphan would go on holding its run's lock and writing its outputs."""
    chain = [psutil.Process()]
    # DVC starts a stage through `$SHELL -c`, and some shells stay on in between.
    if (parent := chain[0].parent()) and parent.name() in ("sh", "dash", "fish"):
        chain.append(parent)
    parents = [process.ppid() for process in chain]

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            while [process.ppid() for process in chain] == parents:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
