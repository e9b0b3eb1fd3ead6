"""Imports a part to find what it declares: the settings that it reads, and its options.

That loads torch, so `parts.py` mostly runs this module as a process. Each line of its input is
the arguments of `describe` as a JSON list, and each line of its output is the answer.
"""

import inspect
import json
import os
import signal
import sys
import traceback
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, TypedDict

from pipeline.core.errors import UserError
from pipeline.core.layout import CODE_ROOT
from pipeline.core.modules import module_file
from pipeline.core.part import Part, part_class
from pipeline.core.schema import Settings, validate
from pipeline.data.extractors import Extractor
from pipeline.training.settings import TrainingSettings

_IDLE_SECONDS = 10  # a command may go on for hours, and this process holds torch's memory


class Description(TypedDict, total=False):
    """What `describe` finds, or else its `mistake`."""

    reads: list[str] | None  # None where the part may read anything
    options: dict[str, Any]  # those that differ from the part's defaults
    depends_on_length: bool  # of a loss, an optimizer or a schedule
    mistake: str


def describe(package: str, name: str, options: dict[str, Any] | None) -> Description:
    """What the part reads and, if options are given, what follows from them."""
    try:
        with redirect_stdout(sys.stderr):  # a command's output may be JSON
            base = _base_of(package)
            part = part_class(package, name, base)
            _check_methods(part, base)
            found = Description(reads=_reads(part, base))
            if options is not None:
                found["options"] = _checked_options(part, options)
                found["depends_on_length"] = _depends_on_length(part, {name: options})
        return found
    except UserError as error:
        return {"mistake": str(error)}
    except (Exception, SystemExit) as error:
        return {"mistake": _with_file_and_line(error, f"pipeline.{package}.{name}")}


def _base_of(package: str) -> type:
    if package == "extractors":
        return Extractor
    from pipeline.model.interface import Body, Head
    from pipeline.training.interface import Loss, Optimizer, Schedule

    training = {"losses": Loss, "optimizers": Optimizer, "schedules": Schedule}
    return {"heads": Head, "bodies": Body, **training}[package]


def _check_methods(part: type, kind: Any) -> None:
    """Raises unless the part has each method that its kind needs, and with as many arguments."""
    for name in sorted(kind.__abstractmethods__):
        arguments = list(inspect.signature(getattr(kind, name)).parameters)
        wanted = (
            f"{part.__module__}: {part.__name__} needs the method {name}({', '.join(arguments)})"
        )
        if name in getattr(part, "__abstractmethods__", ()):
            raise UserError(wanted)
        if isinstance(inspect.getattr_static(part, name), staticmethod):
            arguments = [own for own in arguments if own != "self"]
        try:
            inspect.signature(getattr(part, name)).bind(*arguments)
        except TypeError:
            raise UserError(f"{wanted}, and has it with other arguments") from None


def _depends_on_length(part: type, options: dict[str, Any]) -> bool:
    """As the class itself declares, perhaps by a property that looks at its options."""
    declared = vars(part).get("depends_on_length", True)
    if isinstance(declared, property):
        declared = part(TrainingSettings(options=options)).depends_on_length
    return bool(declared)


def _reads(part: type, kind: type) -> list[str] | None:
    """What the class and its bases name in `reads`, or None if one of them has no `reads`."""
    names = []
    for base in part.__mro__:
        is_library = not (issubclass(base, Part) or module_file(base.__module__, CODE_ROOT))
        if is_library or base in kind.__mro__:
            continue
        if "reads" not in vars(base):
            return None
        if isinstance(own := vars(base)["reads"], str):
            raise UserError(f"`reads` of {part.__module__} should be a tuple; it may lack a comma")
        names += [str(name) for name in own]
    return names


def _checked_options(part: Any, given: dict[str, Any]) -> dict[str, Any]:
    if given and part.Options is Settings:
        raise UserError(f"{part.__module__} declares no `Options`")
    options = validate(part.Options, given)
    # A schema that is not derived from `Settings` ignores unknown keys.
    if unknown := sorted(given.keys() - options.model_dump().keys()):
        raise UserError(f"unknown parameter {', '.join(map(repr, unknown))}")
    return options.model_dump(mode="json", exclude_defaults=True)


def _with_file_and_line(error: BaseException, module: str) -> str:
    """One line that names the error, and the last place in the workspace that it passed."""
    if isinstance(error, SyntaxError) and Path(error.filename or "").is_relative_to(CODE_ROOT):
        path = Path(error.filename or "").relative_to(CODE_ROOT)
        return f"{path}, line {error.lineno}: {error.msg}"
    place = str(module_file(module, CODE_ROOT))
    for frame, line in traceback.walk_tb(error.__traceback__):
        name = frame.f_globals.get("__name__", "")
        if name not in (__name__, validate.__module__) and (file := module_file(name, CODE_ROOT)):
            place = f"{file}, line {line}"
    return f"{place}: {type(error).__name__}: {' '.join(str(error).split())}"


def main() -> None:
    # A part may print or read as it is imported, so the standard streams are taken from it.
    requests, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    for line in requests:
        signal.alarm(0)
        print(json.dumps(describe(*json.loads(line))), file=answers, flush=True)
        signal.alarm(_IDLE_SECONDS)


if __name__ == "__main__":
    main()
