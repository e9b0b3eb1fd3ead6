"""Finds a system's answers among the fields of its rows, and of any objects inside those.

A file often has the gold answer beside the predicted one, under any name. So one field is chosen
for the whole file, and where that would be a guess the file is refused.
"""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from pipeline.core.errors import UserError
from pipeline.data.tables import find_name, words_of

Answers = list[Any]  # one for each entry of the file: text, an object, a list of either, or None

# Each in order of preference.
_PREDICTED = ("predicted_answer", "prediction", "best_span_str")
_PLAIN = ("answer", "value", "count", "text")
_RANKING = ("probability", "prob", "confidence", "score", "logprob", "logit", "rank")

# These match the words of a name.
_GOLD = "gold|golden|ground|truth|true|gt|target|ref|reference|expected|correct|actual(?! output)"
_ABOUT = (  # a question or its answer
    "id|qid|index|indices|idx|unnamed \\d+|seed|type|(?:question|passage)(?: text)?|query|context"
    "|prompt|rationale|reasoning|explanation|head|mark|truncated|start|end|offset|loss|em|f1"
    f"|time|latency|token|attention|probabilities|{'|'.join(_RANKING)}"
)
_NAMES_GOLD = rf"\b(?:{_GOLD})s?\b"
_NAMES_ANSWERS = r"\b(?:pred|answer|output|response|completion|generat|guess|hyp|best span)"
_NAMES_RANKED = r"\b(?:n ?best|top ?k|candidates|beams)\b"
_NO_CANDIDATE = rf"^$|{_NAMES_GOLD}|\b(?:{_ABOUT})s?$"
# `gpt_with_context` is no candidate, and yet it may be a system's answers.
_SURELY_NO_CANDIDATE = rf"^(?:(?:{_GOLD}|{_ABOUT}|answer|span|label|is|section)s?(?: |$))*+$"


class Chosen(NamedTuple):
    answers: Answers  # with no object left in them
    column: str | None  # the field that held them, with a dot before each that is inside another
    left_out: list[str]  # the other fields


def _has(pattern: str, name: str) -> bool:
    return bool(re.search(pattern, " ".join(words_of(name))))


def is_gold(name: str) -> bool:
    return _has(_NAMES_GOLD, name)


def is_answer(name: str) -> bool:
    return _has(_NAMES_ANSWERS, name)


def is_ranking(name: str) -> bool:
    return find_name([name], _RANKING) is not None


def choose(answers: Answers, column: str | None, match_gold: Callable[[Answers], bool]) -> Chosen:
    """Takes the answers out of their objects, one level at a time."""
    path: list[str] = []
    left_out: list[str] = []
    doubt = None
    while objects := [item for own in answers for item in _items(own) if isinstance(item, dict)]:
        prefix = "".join(f"{step}." for step in path)
        names = list(dict.fromkeys(name for own in objects for name in own))
        if column:
            key, column = _asked_for(column, names, prefix)
            keys = [key]
        else:
            keys = _by_name(names, objects, prefix)
            if _may_be_gold(keys[0], names):
                doubt = _refusal(f"`{prefix}{keys[0]}` may hold the gold answers", names, prefix)
        answers = _inner(answers, keys)
        path.append(keys[0])
        left_out += [prefix + name for name in names if name and name not in keys]
    if column:
        raise UserError(f"has no column {'.'.join([*path, column])!r}")
    if doubt and match_gold(answers):
        raise doubt
    return Chosen(answers, ".".join(path) or None, left_out)


def _items(answer: Any) -> list[Any]:
    return answer if isinstance(answer, list) else [answer]


def _asked_for(column: str, names: list[str], prefix: str) -> tuple[str, str | None]:
    """The field that `--column` names at this level, and what it names inside that."""
    outer, _, inner = column.partition(".")
    for wanted, rest in ((column, None), (outer, inner)):
        if name := (wanted if wanted in names else find_name(names, (wanted,))):
            return name, rest
    raise UserError(f"has no column {prefix + column!r}, only {_listed(names, prefix)}")


def _candidates(names: list[str]) -> list[str]:
    return [name for name in names if not _has(_NO_CANDIDATE, name)]


def _by_name(names: list[str], objects: list[dict[str, Any]], prefix: str) -> list[str]:
    """The field with the answers. There are several only if no object has two of them, as
    AllenNLP has either a `value` or a `count`."""
    if predicted := find_name(names, _PREDICTED):
        return [predicted]
    candidates = _candidates(names)
    answering = list(filter(is_answer, candidates))
    plain = [name for key in _PLAIN if (name := find_name(candidates, (key,)))]
    if any(sum(name in own for name in plain) > 1 for own in objects):
        plain = plain[:1]
    if plain and set(answering) <= set(plain):
        is_weak = find_name(plain[:1], ("count", "text"))  # a `text` may be the question's
        if not is_weak or set(candidates) == set(plain):
            return plain
    elif len(candidates) == 1 and (
        answering or len(names) == 1 or _has(_NAMES_RANKED, candidates[0])
    ):
        return candidates
    raise _refusal("it is not clear which field holds the predictions", names, prefix)


def _may_be_gold(key: str, names: list[str]) -> bool:
    """DROP's gold is under `answer`, and a field beside it could be the system's."""
    others = [name for name in names if name != key]
    is_alone = not _candidates(others) and all(_has(_SURELY_NO_CANDIDATE, own) for own in others)
    return find_name([key], ("answer", "answers")) is not None and not is_alone


def _refusal(cause: str, names: list[str], prefix: str) -> UserError:
    return UserError(f"{cause}. Name the one to score with --column: {_listed(names, prefix)}")


def _listed(names: list[str], prefix: str, most: int = 12) -> str:
    shown = [f"{prefix}{name}"[:60] for name in names if name]
    return ", ".join(map(repr, shown[:most])) + (", …" if len(shown) > most else "")


def _inner(answers: Answers, keys: list[str]) -> Answers:
    def inside(item: Any) -> Any:
        if not isinstance(item, dict):
            return item
        key = next((key for key in keys if key in item), None)
        return None if key is None else _best_of_field(item, key)

    def of_list(items: list[Any]) -> Any:
        found = [inside(item) for item in _best_of_objects(items)]
        return [span for own in found for span in _items(own)]

    return [of_list(own) if isinstance(own, list) else inside(own) for own in answers]


def _best_of_objects(items: list[Any]) -> list[Any]:
    """Objects that each have a probability are alternatives, and others are an answer's spans."""
    if len(items) < 2 or not all(isinstance(item, dict) for item in items):
        return items
    name = find_name(items[0], _RANKING)
    return [items[_best(name, [item.get(name) for item in items])]] if name else items


def _best_of_field(row: dict[str, Any], key: str) -> Any:
    """A list is of alternatives too if it has a list of probabilities beside it, or is named so."""
    value = row[key]
    if not (isinstance(value, list) and len(value) > 1):
        return value
    beside = [name for name, own in row.items() if isinstance(own, list) and len(own) == len(value)]
    if name := find_name(beside, ("probabilities", *(f"{own}s" for own in _RANKING), *_RANKING)):
        return value[_best(name, row[name])]
    return value[0] if _has(_NAMES_RANKED, key) and isinstance(value[0], str) else value


def _best(name: str, ratings: Iterable[Any]) -> int:
    try:
        numbers = list(map(float, ratings))
    except (TypeError, ValueError):
        raise UserError(f"a ranked list has a {name!r} that is missing or no number") from None
    return numbers.index(min(numbers) if name.lower().startswith("rank") else max(numbers))
