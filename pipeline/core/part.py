"""A part is one class in one file of `pipeline/<kind>/`, and params.yaml names it by that file.

Heads, bodies, extractors, losses, optimizers and schedules are parts. Nothing imports one but by
its name, so its code belongs only to the runs that use it.
"""

from abc import ABC
from importlib import import_module
from typing import Any, ClassVar

from pipeline.core.errors import UserError
from pipeline.core.schema import Settings


class Part(ABC):
    """What all kinds share: each part says which shared settings it reads, and has its own."""

    # Beyond those that its bases read. A class that leaves this out may read anything.
    reads: ClassVar[tuple[str, ...]]

    # The schema of its own settings, under `options.<its name>` beside the key that names it.
    Options: ClassVar[type[Settings]] = Settings

    @classmethod
    def options_in(cls, settings: Any) -> Any:
        """The part's `Options`, as params.yaml sets them."""
        name = cls.__module__.rpartition(".")[2]
        return cls.Options.model_validate(settings.options.get(name, {}))


def part_class(package: str, name: str, base: type) -> Any:
    """The one class of this kind that `pipeline/<package>/<name>` defines."""
    module = import_module(f"pipeline.{package}.{name}")
    found = [
        value
        for value in vars(module).values()
        if isinstance(value, type)
        and issubclass(value, base)
        and value.__module__ == module.__name__
    ]
    if len(found) != 1:
        raise UserError(
            f"{module.__name__} must define exactly one {base.__name__} class, derived from "
            f"{base.__module__}.{base.__name__}"
        )
    return found[0]
