"""Finds the workspace's Python modules by name, without importing them."""

from pathlib import Path


def module_file(module: str, root: Path) -> Path | None:
    """The module's path from `root`, or None for one that is installed elsewhere."""
    stem = Path(*module.split("."))
    candidates = (stem / "__init__.py", Path(f"{stem}.py"))
    return next((path for path in candidates if (root / path).is_file()), None)


def package_of(path: Path) -> str:
    """The package from which the file's relative imports start."""
    return ".".join(path.parent.parts)
