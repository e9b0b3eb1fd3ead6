"""The command that frees the disk of what only a longer run would need."""

import shutil

from pipeline.cli.common import enter_workspace


def clean() -> None:
    """Delete the state from which finished runs could go on. Models and records stay."""
    from pipeline.identity.longer_runs import endings
    from pipeline.orchestration.locks import exclusive_run

    enter_workspace()
    with exclusive_run():
        sizes = [path.stat().st_size for path in endings().glob("*/*")]
        if endings().exists():
            shutil.rmtree(endings())
    runs = "1 run" if len(sizes) == 1 else f"{len(sizes)} runs"
    print(f"Freed {sum(sizes) / 1e6:,.1f} MB of {runs}. With more epochs, these now start anew.")


COMMANDS = (clean,)
