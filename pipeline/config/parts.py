"""The heads and bodies that params.yaml can name: the settings that each reads, and its options.

Only importing a part tells, and that loads torch, which `plan` and `report` do without. So another
process imports it, and its answer is remembered by the digest of the part's code.
"""

import atexit
import json
import subprocess
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from pipeline.config import declarations
from pipeline.config.declarations import Description
from pipeline.config.parameters import DEFAULTS, Parameters, Recipe
from pipeline.core.errors import UserError, unknown
from pipeline.core.imports import Closures
from pipeline.core.layout import CODE_ROOT, PARAMS, home
from pipeline.core.memo import remembered
from pipeline.core.modules import module_file
from pipeline.model.settings import NetworkSettings
from pipeline.training.settings import PRACTICE_MODULE

_ALWAYS_READ = ("network.body", "network.heads", "network.hidden", "network.dropout")
# What matters only if a part reads it: dotted keys, by the name that a part gives in `reads`.
_OPTIONAL = {
    key.rpartition(".")[2]: key
    for key in DEFAULTS
    if key.startswith("network.") and key not in _ALWAYS_READ
} | {"encoder": "encoder", "pretrained_learning_rate": "training.pretrained_learning_rate"}


@cache
def available(package: str) -> list[str]:
    """The names in `heads` or `bodies`."""
    folder = CODE_ROOT / "pipeline" / package
    files = [path.stem for path in folder.glob("[!_]*.py")]
    return sorted(files + [path.parent.name for path in folder.glob("[!_]*/__init__.py")])


@dataclass(frozen=True)
class NamedPart:
    """A head or a body, by its name in params.yaml."""

    package: str
    name: str

    @property
    def module(self) -> str:
        return f"pipeline.{self.package}.{self.name}"

    @cached_property
    def reads(self) -> frozenset[str]:
        """The dotted keys of the optional settings that it reads.

        A part that is broken or gone may have read anything, and its records must still open.
        """
        with suppress(UserError):
            if self.name in available(self.package):
                return self._declared_reads()
        return frozenset(_OPTIONAL.values())

    def checked_options(self, given: dict[str, Any]) -> dict[str, Any]:
        """The options that differ from its defaults. Raises for a mistake in them or the part."""
        self._declared_reads()
        return self._describe(given)["options"]

    def _declared_reads(self) -> frozenset[str]:
        if (declared := self._describe(None)["reads"]) is None:
            return frozenset(_OPTIONAL.values())
        names = [name for name in declared if f"network.{name}" not in _ALWAYS_READ]
        check_known(f"setting in `reads` of {self.module}:", names, list(_OPTIONAL))
        return frozenset(_OPTIONAL[name] for name in names)

    def _describe(self, options: dict[str, Any] | None) -> Description:
        found = _answer(self.module, json.dumps([self.package, self.name, options], default=str))
        if "mistake" in found:
            raise UserError(found["mistake"])
        return found


class _Importer:
    """The process that runs `declarations.py`. It starts at the first request, and serves all."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        atexit.register(self._stop)

    def ask(self, module: str, request: str) -> Description:
        """Raises for a mistake, so that none is remembered: installing a package may mend it."""
        with self._lock:
            # Twice, since the process ends by itself when it has been idle.
            for _ in range(2):
                if line := self._exchange(request):
                    break
                status = self._stop()
            else:
                file = module_file(module, CODE_ROOT)
                raise UserError(f"{file}: importing it ended Python with status {status}")
        found: Description = json.loads(line)
        if "mistake" in found:
            raise UserError(found["mistake"])
        return found

    def _exchange(self, request: str) -> bytes:
        """The line that answers the request, or nothing if the process has ended."""
        self._process = self._process or subprocess.Popen(
            [sys.executable, "-m", declarations.__name__],
            cwd=CODE_ROOT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert self._process.stdin and self._process.stdout
        with suppress(BrokenPipeError):
            self._process.stdin.write(f"{request}\n".encode())
            self._process.stdin.flush()
        return self._process.stdout.readline()

    def _stop(self) -> int | None:
        """Ends the process, and gives its exit status."""
        process, self._process = self._process, None
        if process:
            process.kill()
            process.communicate()
        return process.returncode if process else None


_importer, _closures = _Importer(), Closures(CODE_ROOT)


@cache
def _answer(module: str, request: str) -> Description:
    # Another process saves nothing once torch is loaded, nor where no answer can be remembered.
    if "torch" in sys.modules or not (home() / PARAMS).exists():
        return declarations.describe(*json.loads(request))
    code = _closures.of([module, declarations.__name__])
    try:
        return remembered(["part", request, code], lambda: _importer.ask(module, request))
    except UserError as error:
        return {"mistake": str(error)}


def check_known(kind: str, names: Iterable[str], known: list[str]) -> None:
    """Raises with every one of the names that is not known."""
    if mistakes := [str(unknown(kind, name, known)) for name in names if name not in known]:
        raise UserError(" ".join(mistakes))


_part = cache(NamedPart)


def parts_of(network: NetworkSettings) -> list[NamedPart]:
    return [_part("bodies", network.body), *(_part("heads", name) for name in network.heads)]


def modules_loaded_by_name(recipe: Recipe) -> list[str]:
    """What training needs for this recipe, beyond what its own files import."""
    practice = [PRACTICE_MODULE] if recipe.training.practice else []
    return [*(part.module for part in parts_of(recipe.network)), *practice]


def unread_keys(network: NetworkSettings) -> set[str]:
    """The settings that no part of this network reads."""
    return set(_OPTIONAL.values()).difference(*(part.reads for part in parts_of(network)))


def as_read(parameters: Parameters) -> Parameters:
    """With each setting that nothing reads at its default, so that it tells no two runs apart."""
    return parameters.with_values({key: DEFAULTS[key] for key in unread_keys(parameters.network)})
