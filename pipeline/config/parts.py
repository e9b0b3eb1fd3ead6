"""The parts that params.yaml can name: the settings that each reads, and its options.

Only importing a part tells, and that loads torch, which `plan` and `report` do without. So another
process imports it, and its answer is remembered by the digest of the part's code.
"""

import atexit
import json
import subprocess
import sys
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple, TypeVar

from pipeline.config import declarations
from pipeline.config.declarations import Description
from pipeline.config.parameters import DEFAULTS, Parameters, Recipe
from pipeline.core.errors import UserError, unknown
from pipeline.core.imports import Closures
from pipeline.core.layout import CODE_ROOT, PARAMS, home
from pipeline.core.memo import remembered
from pipeline.core.modules import module_file
from pipeline.core.schema import PartOptions, Settings
from pipeline.data.settings import NumberSettings
from pipeline.data.tokenizers import TOKENIZERS
from pipeline.model.settings import NetworkSettings
from pipeline.training.settings import PRACTICE_MODULE, TrainingSettings


class Kind(NamedTuple):
    noun: str
    group: str  # the section of params.yaml that has its key, its options and what it may read
    key: str


# By their folder in pipeline/.
KINDS = {
    "heads": Kind("head", "network", "heads"),
    "bodies": Kind("body", "network", "body"),
    "losses": Kind("loss", "training", "loss"),
    "optimizers": Kind("optimizer", "training", "optimizer"),
    "schedules": Kind("schedule", "training", "decay"),
    "extractors": Kind("extractor", "numbers", "extractor"),
}
_GROUPS: dict[str, type[Settings]] = {
    "network": NetworkSettings,
    "training": TrainingSettings,
    "numbers": NumberSettings,
}
GroupSettings = NetworkSettings | TrainingSettings | NumberSettings
Group = TypeVar("Group", NetworkSettings, TrainingSettings, NumberSettings)

_ALWAYS_READ = ("network.body", "network.heads", "network.hidden", "network.dropout")
# What matters only if a part of the group reads it. A part's `reads` gives a key's last word.
OPTIONAL = {
    "network": [
        *(key for key in DEFAULTS if key.startswith("network.") and key not in _ALWAYS_READ),
        "encoder",
        "training.pretrained_learning_rate",
    ],
    "training": ["training.betas", "training.epsilon", "training.l2"],
    "numbers": ["numbers.unscaled"],
}


@cache
def available(package: str) -> list[str]:
    """The names of the parts in one of the folders of `KINDS`."""
    folder = CODE_ROOT / "pipeline" / package
    files = [path.stem for path in folder.glob("[!_]*.py")]
    return sorted(files + [path.parent.name for path in folder.glob("[!_]*/__init__.py")])


@dataclass(frozen=True)
class NamedPart:
    """A part, by its name in params.yaml."""

    package: str
    name: str

    @property
    def module(self) -> str:
        return f"pipeline.{self.package}.{self.name}"

    @property
    def group(self) -> str:
        return KINDS[self.package].group

    @cached_property
    def reads(self) -> frozenset[str]:
        """The dotted keys of the optional settings that it reads.

        A part that is broken or gone may have read anything, and its records must still open.
        """
        with suppress(UserError):
            if self.name in available(self.package):
                return self._declared_reads()
        return frozenset(OPTIONAL[self.group])

    def with_options(self, options: PartOptions, place: str) -> Description:
        """Raises for a mistake in the part, or in its entry of the `options` at `place`."""
        self._declared_reads()
        try:
            return self._describe(options.get(self.name, {}))
        except UserError as error:
            raise UserError(f"{place}.options.{self.name}: {error}") from None

    def _declared_reads(self) -> frozenset[str]:
        optional = {key.rpartition(".")[2]: key for key in OPTIONAL[self.group]}
        if (declared := self._describe(None)["reads"]) is None:
            return frozenset(optional.values())
        known = sorted({*optional, *_GROUPS[self.group].model_fields})
        check_known(f"setting in `reads` of {self.module}:", declared, known)
        return frozenset(optional[name] for name in declared if name in optional)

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


def _kinds_in(settings: GroupSettings) -> dict[str, Kind]:
    return {p: kind for p, kind in KINDS.items() if isinstance(settings, _GROUPS[kind.group])}


def _names(settings: GroupSettings, kind: Kind) -> Sequence[str]:
    named = getattr(settings, kind.key)
    return [named] if isinstance(named, str) else named


def parts_of(*groups: GroupSettings) -> list[NamedPart]:
    """Those that these settings name."""
    return [
        _part(package, name)
        for settings in groups
        for package, kind in _kinds_in(settings).items()
        for name in _names(settings, kind)
    ]


def nouns_of(group: str) -> str:
    """Such as "loss, optimizer or schedule"."""
    *first, last = (kind.noun for kind in KINDS.values() if kind.group == group)
    return f"{', '.join(first)} or {last}" if first else last


def check_names(settings: GroupSettings, place: str) -> None:
    """Raises for a name that no part has. `place` is the settings' path in params.yaml."""
    kinds = _kinds_in(settings)
    for package, kind in kinds.items():
        names, key = _names(settings, kind), f"{place}.{kind.key}"
        check_known(f"{kind.noun} in {key}:", names, available(package))
        if len(set(names)) < len(names):
            raise UserError(f"{key}: a {kind.noun} is listed twice")
    every = [name for package in kinds for name in available(package)]
    check_known(f"{nouns_of(kind.group)} in {place}.options:", settings.options, every)
    if isinstance(settings, NumberSettings):
        check_known("tokenization", [settings.tokens], list(TOKENIZERS))


def checked(settings: Group, place: str) -> Group:
    """With only the options of its own parts, where they differ from those parts' defaults."""
    check_names(settings, place)
    options = {
        part.name: own
        for part in parts_of(settings)
        if (own := part.with_options(settings.options, place)["options"])
    }
    return settings.model_copy(update={"options": options})


def checked_numbers(entry: str, settings: NumberSettings) -> NumberSettings:
    settings = checked(settings, f"numbers.{entry}")
    if settings.unscaled and "numbers.unscaled" not in parts_of(settings)[0].reads:
        raise UserError(
            f"numbers.{entry}.unscaled is a setting of the extractor `extended`, and "
            f"`{settings.extractor}` does not read it"
        )
    return settings


def extractor_module(numbers: dict[str, Any]) -> str:
    return _part("extractors", numbers["extractor"]).module


def modules_loaded_by_name(parameters: Parameters) -> list[str]:
    """What training needs for these parameters, beyond what its own files import."""
    modules = [part.module for part in parts_of(parameters.network, parameters.training)]
    if parameters.training.practice:  # these questions are labelled as the run starts
        modules += [PRACTICE_MODULE, extractor_module(parameters.numbers)]
    return modules


def unread_keys(recipe: Recipe) -> set[str]:
    """The settings that no part of this recipe reads."""
    reads = (part.reads for part in parts_of(recipe.network, recipe.training))
    return {*OPTIONAL["network"], *OPTIONAL["training"]}.difference(*reads)


def as_read(parameters: Parameters) -> Parameters:
    """With each setting that nothing reads at its default, so that it tells no two runs apart."""
    return parameters.with_values({key: DEFAULTS[key] for key in unread_keys(parameters)})


def why_steps_depend_on_epochs(recipe: Recipe) -> str | None:
    """Why the early steps would differ in a run of more epochs. None if they would be the same."""
    training = recipe.training
    reasons = [
        f"the {KINDS[part.package].noun} `{part.name}` depends on the run's length"
        for part in parts_of(training)
        if part.with_options(training.options, "training")["depends_on_length"]
    ]
    if training.practice:
        reasons.append("the practice questions are divided among the epochs")
    return "; ".join(reasons) or None
