"""Answering with an exported model, and scoring answers. Neither needs a workspace."""

import json
import tempfile
import threading
import weakref
from collections.abc import Iterable, Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

from cnaqanet._launch import INSTALLED, UserError
from cnaqanet._process import Command, options, run_command

Location = str | PathLike[str]


def absolute(path: Location) -> Path:
    return Path(path).expanduser().resolve()


class ExportedModel:
    """An exported model, which stays loaded for as long as this object is kept."""

    def __init__(self, folder: Path, trust_code: bool) -> None:
        self._folder, self._one_at_a_time = folder, threading.Lock()
        self._flags = ["--trust-code"] if trust_code else []
        self._load()

    def __repr__(self) -> str:
        return f"load_model({str(self._folder)!r})"

    def answer(self, passage: str, question: str) -> dict[str, Any]:
        """The `answer`, its `head`, the `marks` it rests on, `truncated` and its `probability`."""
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
        self._command = Command(INSTALLED, ["answer", *self._flags, str(self._folder)], piped=True)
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


def load_model(folder: Location, *, trust_code: bool = False) -> ExportedModel:
    """Opens a folder that `cnaqanet export` wrote.

    If its code is not the installed release's, it is refused unless you trust that code to run.
    """
    return ExportedModel(absolute(folder), trust_code)


def score(
    gold_path: Location, predictions: Location | Mapping[str, Any], *, column: str | None = None
) -> dict[str, Any]:
    """Official `em` and `f1` in percent, with all else that `cnaqanet score --json` gives.

    `predictions` is a file, a DataFrame, or maps each query id to its answer. `column` names the
    key or column that holds the predictions.
    """
    with tempfile.TemporaryDirectory() as scratch:
        if isinstance(predictions, str | PathLike):
            file = absolute(predictions)
        else:
            file = Path(scratch, "predictions.json")
            file.write_text(json.dumps(_plain(predictions), default=_from_numpy))
        given = [*options(column=column, json=True), str(absolute(gold_path)), str(file)]
        return run_command(INSTALLED, ["score", *given])


def _plain(predictions: Any) -> Any:
    if hasattr(predictions, "columns"):  # a DataFrame, whose ids may be its index
        is_named = predictions.index.name not in (None, *predictions.columns)
        return predictions.reset_index(drop=not is_named).to_dict("records")
    if not hasattr(predictions, "items"):
        raise UserError("predictions should be a file, or map each query id to its answer")
    return {str(query_id): answer for query_id, answer in predictions.items()}


def _from_numpy(value: Any) -> Any:
    if repr(value) == "<NA>":  # a missing answer in pandas, as NaN is
        return None
    if not hasattr(value, "tolist"):
        raise UserError(f"an answer should be a string, a number or a list, not {value!r:.80}")
    return value.tolist()
