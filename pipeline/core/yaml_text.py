"""Reads YAML that a user wrote, and refuses what would exhaust the stack or the memory."""

from typing import Any

from ruamel.yaml import YAML, MappingNode, Node, ScalarNode, YAMLError
from ruamel.yaml.error import MarkedYAMLError

from pipeline.core.errors import UserError

DEEPEST = 32
_MOST_CHARACTERS = 500_000


def parse_yaml(text: str | bytes, what: str) -> Any:
    """The plain values. It is YAML 1.2, as DVC writes it: there `1e-07` is a number."""
    if len(text) > _MOST_CHARACTERS:
        raise _too_large(what)
    yaml = YAML(typ="safe", pure=True)  # the parser in C would overflow the stack
    try:
        if (root := yaml.compose(text)) is None:
            return None
        _check_expansion(root, what)
        return yaml.constructor.construct_document(root)
    except RecursionError:
        raise too_deep(what) from None
    except (YAMLError, ValueError, TypeError) as error:  # as for a 13th month, or a mapping as key
        raise UserError(f"{what} is not valid YAML: {_in_one_line(error)}") from None


def too_deep(what: str) -> UserError:
    return UserError(f"{what} is nested more than {DEEPEST} deep")


def _too_large(what: str) -> UserError:
    limit = f"{_MOST_CHARACTERS:,} characters, with its aliases written out"
    return UserError(f"{what} is past the limit of {limit}")


def _check_expansion(root: Node, what: str) -> None:
    """An alias counts as all that it stands for: a few lines of them can make a billion values."""
    size, waiting = 0, [(root, 0)]
    while waiting:
        node, depth = waiting.pop()
        size += 1 + len(node.value)
        if depth > DEEPEST:
            raise too_deep(what)
        if size > _MOST_CHARACTERS:
            raise _too_large(what)
        if isinstance(node, MappingNode):
            waiting += [(child, depth + 1) for pair in node.value for child in pair]
        elif not isinstance(node, ScalarNode):
            waiting += [(child, depth + 1) for child in node.value]


def _in_one_line(error: Exception) -> str:
    if not isinstance(error, MarkedYAMLError):
        return str(error).partition("\n")[0]
    parts = ((error.context, error.context_mark), (error.problem, error.problem_mark))
    return ", ".join(
        f"{text} (line {mark.line + 1})" if mark else text for text, mark in parts if text
    )
