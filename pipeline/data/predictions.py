"""Reads a leaderboard file: {query_id: answer}."""

from pathlib import Path

from pipeline.core.errors import UserError
from pipeline.data import files, limits


def read_predictions(path: Path) -> dict[str, list[str]]:
    """An answer is a string, a number or a list of them. A null answer counts as missing."""
    with files.blaming(path):
        values = files.parse_json(files.read_part(path, "dev"))
        if len(values) > 1 or not isinstance(values[0], dict):
            raise UserError("should be one JSON object that maps query ids to answers")
        predictions = {}
        for query_id, answer in values[0].items():
            if answer is None:
                continue
            spans = answer if isinstance(answer, list) else [answer]
            name = f"the answer to {query_id!r}"
            if not all(isinstance(span, str) for span in spans):
                raise UserError(f"{name} should be a string, a number or a list of them")
            limits.refuse_past(limits.ANSWER_SPANS, len(spans), name, "spans")
            predictions[query_id] = spans
    return predictions
