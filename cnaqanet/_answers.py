"""Answering with an exported model, and scoring answers. Neither needs a workspace."""

import json
import math
import tempfile
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from cnaqanet._process import Process, UserError, call_once

Location = str | PathLike[str]


def absolute(path: Location) -> Path:
    return Path(path).expanduser().resolve()


class Model:
    """An exported model, which stays loaded for as long as this object is kept."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._process = self._load()

    def __repr__(self) -> str:
        return f"load_model({str(self._folder)!r})"

    def _load(self) -> Process:
        process = Process()
        try:
            process.call("load", self._folder)
        except BaseException:
            process.close()
            raise
        return process

    def answer(self, passage: str, question: str) -> dict[str, Any]:
        """The `answer`, the `head` that gave it, the `marks` that it rests on, and `truncated`."""
        return self.answer_all([(passage, question)])[0]

    def answer_all(self, texts: Iterable[tuple[str, str]]) -> list[dict[str, Any]]:
        """As `answer` for each passage and question, but in batches."""
        pairs = [_as_pair(pair) for pair in texts]
        if not self._process.is_alive:  # an answer was interrupted
            self._process = self._load()
        return self._process.call("explain", pairs)


def _as_pair(pair: Any) -> tuple[str, str]:
    match pair:
        case [str(passage), str(question)]:
            return str(passage), str(question)
    raise UserError(f"expected a passage and a question as two strings, and got {pair!r:.80}")


def load_model(folder: Location) -> Model:
    """Opens a folder that `cnaqanet export` wrote. This runs the code in it."""
    return Model(absolute(folder))


def score(gold_path: Location, predictions: Location | Mapping[str, Any]) -> dict[str, Any]:
    """Official `em` and `f1` in percent, with all else that `cnaqanet score --json` gives.

    `predictions` is a file, or maps each query id to a string, a number or a list of them.
    """
    with tempfile.TemporaryDirectory() as scratch:
        if isinstance(predictions, str | PathLike):
            file = absolute(predictions)
        else:
            file = Path(scratch, "predictions.json")
            file.write_text(json.dumps(_plain(predictions), default=_from_numpy))
        arguments = ["score", "--json", str(absolute(gold_path)), str(file)]
        return call_once("json_of", Path(scratch), arguments)


def _plain(predictions: Mapping[str, Any]) -> dict[str, Any]:
    if not hasattr(predictions, "items"):
        raise UserError("predictions should be a file, or map each query id to its answer")
    # In a pandas Series, a missing answer is NaN.
    return {
        str(query_id): None if isinstance(answer, float) and math.isnan(answer) else answer
        for query_id, answer in predictions.items()
    }


def _from_numpy(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise UserError(f"an answer should be a string, a number or a list, not {value!r:.80}")
    return value.tolist()
