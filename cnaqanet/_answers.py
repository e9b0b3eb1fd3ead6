"""Answering with an exported model, and scoring answers. Neither needs a workspace."""

import json
import math
import tempfile
import threading
import weakref
from collections.abc import Iterable, Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

from cnaqanet._launch import INSTALLED, UserError
from cnaqanet._process import Command, run_command

Location = str | PathLike[str]


def absolute(path: Location) -> Path:
    return Path(path).expanduser().resolve()


class ExportedModel:
    """An exported model, which stays loaded for as long as this object is kept."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._one_at_a_time = folder, threading.Lock()
        self._load()

    def __repr__(self) -> str:
        return f"load_model({str(self._folder)!r})"

    def answer(self, passage: str, question: str) -> dict[str, Any]:
        """The `answer`, the `head` that gave it, the `marks` that it rests on, and `truncated`."""
        return self.answer_all([(passage, question)])[0]

    def answer_all(self, texts: Iterable[tuple[str, str]]) -> list[dict[str, Any]]:
        """As `answer` for each passage and question, but in batches."""
        request = json.dumps([_as_pair(pair) for pair in texts]) + "\n"
        with self._one_at_a_time:
            if self._command.process.poll() is not None:  # an answer was interrupted
                self._close()
                self._load()
            return self._exchange(request)

    def _load(self) -> None:
        self._command = Command(INSTALLED, ["answer", str(self._folder)], piped=True)
        self._close = weakref.finalize(self, self._command.close)
        self._exchange("")  # the first reply comes unasked, once the model is loaded

    def _exchange(self, request: str) -> list[dict[str, Any]]:
        """Speaks to pipeline/inference/export_process.py."""
        requests, replies = self._command.process.stdin, self._command.process.stdout
        assert requests and replies
        with self._command.passing_on_interrupts():
            with suppress(BrokenPipeError):  # then there is no reply either
                requests.write(request.encode())
                requests.flush()
            line = replies.readline()
        if not line:
            raise self._command.error()
        reply = json.loads(line)
        if "error" in reply:
            raise UserError(reply["error"])
        return reply["answers"]


def _as_pair(pair: Any) -> tuple[str, str]:
    match pair:
        case [str(passage), str(question)]:
            return passage, question
    raise UserError(f"expected a passage and a question as two strings, and got {pair!r:.80}")


def load_model(folder: Location) -> ExportedModel:
    """Opens a folder that `cnaqanet export` wrote. This runs the code in it."""
    return ExportedModel(absolute(folder))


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
        return run_command(INSTALLED, ["score", "--json", str(absolute(gold_path)), str(file)])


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
