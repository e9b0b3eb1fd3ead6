"""Faults that the user can mend, and how they end a command."""

import difflib
import errno
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class UserError(Exception):
    """Shown as a short message, without a traceback."""


def unknown(kind: str, name: str, known: Iterable[str]) -> UserError:
    names = list(known)
    close = difflib.get_close_matches(name, names, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(names)}."
    return UserError(f"unknown {kind} {name!r}. {hint}")


def warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr, flush=True)


def describe(error: UserError | OSError) -> str:
    """A fault that is no bug, in one line."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "the disk is full. Free some space; the same command then goes on."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)


@contextmanager
def plain_failures() -> Iterator[None]:
    """Ends the process with a message for anything that is not a bug."""
    try:
        yield
    except (UserError, OSError) as error:
        sys.exit(f"error: {describe(error)}")
    except KeyboardInterrupt:
        print("Interrupted. The same command goes on from the last checkpoint.", file=sys.stderr)
        sys.exit(130)
