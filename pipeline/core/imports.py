"""Which of the workspace's files a module needs, found without running it."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path, PurePosixPath

from pipeline.core.modules import module_file, package_of
from pipeline.core.source import ParsedModule, read_source, short_digest


class Closures:
    """Import closures in one folder. Each file is read once, so make a new one after an edit."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._modules: dict[str, tuple[dict[str, str], list[str]]] = {}

    def of(self, modules: Iterable[str], leaving_out: Collection[str] = ()) -> dict[str, str]:
        """A digest for each file that these modules need, by its path from the root.

        Imports inside functions count too. `leaving_out` names modules and packages at which
        the search stops.
        """
        stops = tuple(f"{module}." for module in leaving_out)
        found: dict[str, str] = {}
        seen, waiting = set[str](), list(modules)
        while waiting:
            module = waiting.pop()
            if module and module not in seen and not f"{module}.".startswith(stops):
                seen.add(module)
                files, imports = self._read(module)
                found |= files
                waiting += imports
        return dict(sorted(found.items()))

    def _read(self, module: str) -> tuple[dict[str, str], list[str]]:
        """The digests of the module and its data files, and the modules that it loads."""
        if module not in self._modules:
            self._modules[module] = {}, []
            if path := module_file(module, self._root):
                source = read_source((self._root / path).read_bytes(), package_of(path))
                files = {path.as_posix(): source.digest} | {
                    file.relative_to(self._root).as_posix(): short_digest(file.read_bytes())
                    for file in self._data_files(path, source)
                }
                self._modules[module] = files, [module.rpartition(".")[0], *source.imports]
        return self._modules[module]

    def _data_files(self, module: Path, source: ParsedModule) -> Iterator[Path]:
        """The files and folders that the module names in a string, from its own folder down."""
        folder = module.parent
        for text in source.strings:
            name = PurePosixPath(text.removeprefix(f"{folder.as_posix()}/"))
            if not name.parts or name.is_absolute() or name.parts[0].startswith((".", "__")):
                continue
            named = self._root / folder / name
            if named.is_file():
                yield from [named] if named.suffix != ".py" else []
            # At the root, a word such as "data" would name a whole output folder.
            elif folder.parts and named.is_dir() and not (named / "__init__.py").exists():
                yield from (file for file in named.rglob("[!.]*") if _is_data(file))


def digest_of_file(root: Path, path: str) -> str | None:
    """As a closure has it. None if there is no such file."""
    if not (root / path).is_file():
        return None
    content = (root / path).read_bytes()
    is_module = path.endswith(".py")
    return (
        read_source(content, package_of(Path(path))).digest if is_module else short_digest(content)
    )


def _is_data(path: Path) -> bool:
    return path.is_file() and path.suffix not in (".py", ".pyc")
