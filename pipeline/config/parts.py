"""What each head and body declares: the settings that it reads, and the schema of its options.

The declarations are read from the source, because importing a part would load torch.
"""

import ast
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.util import resolve_name
from typing import Any, NamedTuple

from pydantic import BaseModel

from pipeline.config.parameters import DEFAULTS, Parameters, Recipe
from pipeline.core.errors import UserError, unknown
from pipeline.core.layout import CODE_ROOT
from pipeline.core.modules import module_file, package_of
from pipeline.model.settings import NetworkSettings
from pipeline.training.settings import PRACTICE_MODULE

_INTERFACE = "pipeline.model.interface"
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


class _Class(NamedTuple):
    module: str
    node: ast.ClassDef


@cache
def _statements(module: str) -> list[ast.stmt]:
    path = module_file(module, CODE_ROOT)
    try:
        return ast.parse((CODE_ROOT / path).read_bytes()).body if path else []
    except SyntaxError as error:
        raise UserError(f"{path}, line {error.lineno}: {error.msg}") from None


def _names_bound(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.ClassDef | ast.FunctionDef):
        return [statement.name]
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return [alias.asname or alias.name.partition(".")[0] for alias in statement.names]
    if isinstance(statement, ast.Assign):
        return [ast.unparse(target) for target in statement.targets]
    return [ast.unparse(statement.target)] if isinstance(statement, ast.AnnAssign) else []


def _definition(name: str, statements: list[ast.stmt]) -> ast.stmt | None:
    return next((s for s in reversed(statements) if name in _names_bound(s)), None)


def _package(module: str) -> str:
    path = module_file(module, CODE_ROOT)
    return package_of(path) if path else ""


def _ancestry(module: str, name: str) -> list[_Class]:
    """The class that has this name in this module, then its bases within the workspace."""
    statement = _definition(name, _statements(module))
    if isinstance(statement, ast.ImportFrom):
        source = resolve_name("." * statement.level + (statement.module or ""), _package(module))
        imported = statement.names[_names_bound(statement).index(name)].name
        return _ancestry(source, imported) if source != module else []
    if not isinstance(statement, ast.ClassDef):
        return []
    if module == _INTERFACE:
        return [_Class(module, statement)]
    bases = [base for base in map(ast.unparse, statement.bases) if base != name]
    return [_Class(module, statement), *(c for base in bases for c in _ancestry(module, base))]


def _evaluate(module: str, statement: ast.stmt, name: str) -> Any:
    """Runs one statement of a class, after just those of its module that it needs."""
    everything, needed = _statements(module), [statement]
    for user in needed:
        for node in ast.walk(user):
            source = _definition(node.id, everything) if isinstance(node, ast.Name) else None
            if source and source not in needed:
                needed.append(source)
    program = ast.Module([*(s for s in everything if s in needed), statement], type_ignores=[])
    namespace = {"__name__": module, "__package__": _package(module)}
    exec(compile(program, str(module_file(module, CODE_ROOT)), "exec"), namespace)
    return namespace[name]


@dataclass(frozen=True)
class Part:
    """A head or a body."""

    package: str
    name: str

    @property
    def module(self) -> str:
        return f"pipeline.{self.package}.{self.name}"

    @cached_property
    def _classes(self) -> list[_Class]:
        """The part's class and its bases, short of `Head` or `Body`."""
        for statement in reversed(_statements(self.module)):
            if isinstance(statement, ast.ClassDef):
                ancestry = _ancestry(self.module, statement.name)
                if any(ancestor.module == _INTERFACE for ancestor in ancestry):
                    return [ancestor for ancestor in ancestry if ancestor.module != _INTERFACE]
        return []

    def _declared(self, name: str) -> list[Any]:
        """The attribute's value in each of the part's classes that has its own."""
        found = ((module, _definition(name, node.body)) for module, node in self._classes)
        return [_evaluate(module, statement, name) for module, statement in found if statement]

    @cached_property
    def reads(self) -> frozenset[str]:
        """Dotted keys. A class that declares nothing may read anything."""
        declared = self._declared("reads")
        if not declared or len(declared) < len(self._classes):
            return frozenset(_OPTIONAL.values())
        if any(isinstance(own, str) for own in declared):
            raise UserError(f"`reads` of {self.module} should be a tuple; it may lack a comma")
        names = {name for own in declared for name in own if f"network.{name}" not in _ALWAYS_READ}
        for name in names.difference(_OPTIONAL):
            raise unknown(f"setting in `reads` of {self.module}:", name, _OPTIONAL)
        return frozenset(_OPTIONAL[name] for name in names)

    @cached_property
    def options(self) -> type[BaseModel] | None:
        return next(iter(self._declared("Options")), None)


_part = cache(Part)


def parts_of(network: NetworkSettings) -> list[Part]:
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
