"""The command that keeps runs current through an edit of the code."""

from typing import Annotated

import typer

from pipeline.cli.common import AsJson, emit, enter_workspace
from pipeline.core.errors import UserError, warn


def keep(
    why: Annotated[str, typer.Option(metavar="TEXT", help="Why the edits change no result.")],
    since: Annotated[
        str, typer.Option(metavar="COMMIT", help="The commit with the code before the edits.")
    ] = "HEAD",
    as_json: AsJson = False,
) -> None:
    """State that edits of the code leave results as they are, so that runs stay current.

    The old and the new code each train a few steps. That can refute the claim, and not prove it.
    """
    from pipeline.config.params_file import load_params
    from pipeline.keeping import keep as keeping

    if not why.strip():
        raise UserError("--why needs a reason, for whoever reads kept.json")
    enter_workspace()
    found = keeping.keep(load_params(), why, since)
    if found.stale_before:
        warn(
            f"these were stale at {since} already, and stay so: {', '.join(found.stale_before)}. "
            "--since names an earlier commit."
        )
    lines = [f"No run has been outdated by an edit since {since}."] if not found.changed else []
    if found.kept:
        lines = [
            f"Kept: {', '.join(found.kept)}.",
            "They agree to rounding after a few steps, which can refute that an edit is harmless "
            "and cannot prove it. Commit kept.json with the edits.",
        ]
    emit(as_json, {"kept": found.kept, "changed": list(found.changed)}, lines)
    if found.changed:
        causes = "".join(f"\n  {name}: {cause}" for name, cause in found.changed.items())
        raise UserError(f"these models stay stale:{causes}")


COMMANDS = (keep,)
