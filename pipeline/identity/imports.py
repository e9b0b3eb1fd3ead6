"""Which of the project's files a module needs, found without running it."""

import ast
from collections.abc import Iterable, Iterator
from importlib.util import resolve_name
from pathlib import Path


def import_closure(modules: Iterable[str], root: Path) -> list[Path]:
    """Paths from `root`. Imports inside functions count too."""
    found: dict[str, Path] = {}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        stem = Path(*module.split("."))
        candidates = (stem / "__init__.py", stem.with_suffix(".py"))
        path = next((path for path in candidates if (root / path).is_file()), None)
        if path and module not in found:
            found[module] = path
            package = ".".join(path.parent.parts)
            waiting += filter(None, [module.rpartition(".")[0]])
            waiting += _imported_by((root / path).read_bytes(), package)
    return sorted(found.values())


def _imported_by(source: bytes, package: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (module, *(f"{module}.{alias.name}" for alias in node.names))
