"""The code that goes with a model when it leaves its workspace, and the packages that it needs."""

import shutil
import sys
from importlib.metadata import packages_distributions, version
from pathlib import Path
from typing import Any

from pipeline.config.parts import extractor_module, parts_of
from pipeline.core.layout import CODE_ROOT
from pipeline.core.modules import module_file, package_of
from pipeline.core.source import read_source
from pipeline.identity.code import Code
from pipeline.model.settings import NetworkSettings

# No file of ours imports these. Transformers does, for the tokenizers of some encoders.
_DISTRIBUTIONS_FOR_TOKENIZERS = ("protobuf", "sentencepiece")


def copy_code(
    entry: str, network: NetworkSettings, numbers: dict[str, Any], target: Path
) -> list[Path]:
    """Copies and returns the files that the module `entry` and the parts that answer need."""
    parts = (part.module for part in parts_of(network))
    files = Code().files_to_run(entry, *parts, extractor_module(numbers))
    for file in files:
        (target / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(CODE_ROOT / file, target / file)
    return files


def requirements_of(files: list[Path]) -> list[str]:
    """The installed distributions that these files import, each at its installed version."""
    imported: set[str] = set()
    for file in (file for file in files if file.suffix == ".py"):
        modules = read_source((CODE_ROOT / file).read_bytes(), package_of(file)).imports
        imported |= {module.partition(".")[0] for module in modules}
    providers = packages_distributions()
    names = set(_DISTRIBUTIONS_FOR_TOKENIZERS)
    for package in imported - sys.stdlib_module_names:
        if not module_file(package, CODE_ROOT):
            names.update(providers.get(package, ()))
    # A local version, as in 2.13.0+cpu, is not on PyPI.
    return sorted(f"{name}=={version(name).partition('+')[0]}" for name in names)
