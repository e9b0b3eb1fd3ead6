"""Reads params.yaml. Each stage checks only the sections that it uses."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from pipeline.core.errors import UserError, unknown
from pipeline.core.schema import Schema, validate
from pipeline.core.storage import check_format

PARAMS = Path("params.yaml")


def load_params(path: Path = PARAMS) -> dict[str, Any]:
    """YAML 1.2, as DVC reads and writes it: there `1e-07` is a number."""
    try:
        params = YAML(typ="safe").load(path)
    except YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {error}") from None
    check_format(params.get("format") if isinstance(params, dict) else None, 1, path)
    return params


def lookup(params: dict[str, Any], *keys: str) -> Any:
    value: Any = params
    for depth, key in enumerate(keys):
        if not isinstance(value, dict):
            raise UserError(f"{PARAMS}: {'.'.join(keys[:depth])} should be a mapping")
        if key not in value:
            raise unknown(f"key in {'.'.join(keys[:depth]) or PARAMS}:", key, map(str, value))
        value = value[key]
    return value


def section(params: dict[str, Any], schema: type[Schema], *keys: str) -> Schema:
    return validate(schema, lookup(params, *keys), f"{PARAMS}, {'.'.join(keys)}")


def checkpoint(params: dict[str, Any], encoder: str, profile: str) -> str:
    """A further encoder names its own, and a role takes the profile's."""
    further = (params.get("further") or {}).get("encoders") or {}
    return further.get(encoder) or lookup(params, "profiles", profile, "encoders", encoder)
