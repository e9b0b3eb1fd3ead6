"""Tells from a record, and never from its profile's name, whether its data is DROP."""

from typing import NamedTuple

from pipeline.analysis.results import Result
from pipeline.core.storage import digest
from pipeline.records import Record


class _ScoredPart(NamedTuple):
    name: str
    questions_hash: str
    ids_hash: str


WHOLE_DEV = "DROP's dev set"
# The hashes come from a copy of dev in which 119 questions were rebuilt, so the official file's
# `questions_hash` may differ. Its ids should not, and they are recognised as well.
_SCORED_PARTS = (
    _ScoredPart(
        WHOLE_DEV,
        "ea762b26a66b2caf3d1816edae19d5fb9c1092dff349f138125f0db6f7c334ef",
        "3481c47e828e012398d5c189cf388b28c449a23895e9206035d0169eea772d4e",
    ),
    _ScoredPart(
        "a quarter of DROP's dev set",
        "7a309a05b9a827589cb80fe946bfb9c7d8391f900e69bcfa2142c95797f9e8b4",
        "a296ca7c2f595718e620ff493fd3f3da6b909211a28462a5b85add447678eeae",
    ),
    _ScoredPart(
        "a part of DROP's dev set that is set aside for tuning",
        "8ad262e2e5adcbd0ada8aab9b65a0beedcdbd487c176142cb848661bd7b3be8e",
        "3e96d2c10c8fbffc7e6b4313d8d4e54a2efb8b59c7b036f6f009f322a19d4dfa",
    ),
    _ScoredPart(
        "a part of DROP's train set that is set aside for tuning",
        "ec1b553cfcfc7596acffe82a3ccc445a097a968e72dbf1df58046946587dc961",
        "9b265758edd97a0e247edca35b9218d9ab57ab8cf7354bf7a8cfae59e8ebeb15",
    ),
)
_TRAINING_PARTS = {
    "2cc94b0688918f072a89a02a458522eec90ac0e9e66f2c1ed193f67e088cbde9": "the rest of that set",
    "fa876a2bc8f4183dc3cb99c461c190af9164e3fa336d03e5310ef8eb4475f3c1": "another part of it",
    "9a66b6e20fe07455f2a33f21fb7d06fb3103a22d7d46882ee65b2824ebfa792b": "a fifth of its train set",
    "0ba5e616c59d0657ce854d4699bf9d227ce4a12d604069d2e2e66152d6870219": (
        "12,018 questions of its train set"
    ),
}
# No hash of the whole train set is known, so its size stands in: it has 77,409 questions, and a
# model leaves out those that it has no label for.
_WHOLE_TRAIN_SIZES = range(50_000, 77_409 + 1)


def ids_hash(pairs: list[tuple[str, str]]) -> str:
    """A hash of questions' passage ids and query ids, in any order."""
    return digest(sorted(pairs))


def is_made_up(result: Result) -> bool:
    return any(record.summary.parameters.data.get("generator") for record in result.records)


def scored_part(result: Result) -> str | None:
    """The part of DROP that it was scored on, in words. None for any other questions."""
    for part in _SCORED_PARTS:
        if part.questions_hash == result.summary.questions_hash:
            return part.name
    rows = result.questions
    ids = ids_hash(list(zip(rows["passage_id"].tolist(), rows["query_id"].tolist(), strict=True)))
    return next((part.name for part in _SCORED_PARTS if part.ids_hash == ids), None)


def is_drop(result: Result) -> bool:
    return not is_made_up(result) and scored_part(result) is not None


def training_part(result: Result) -> str:
    """The part of DROP that it was trained on, in words that follow those of `scored_part`."""
    unknown = "other questions than DROP's whole train set"
    return _TRAINING_PARTS.get(result.summary.training_hash, unknown)


def _trained_on_as_much(record: Record) -> bool:
    return record.metrics.get("training_questions", 0) in _WHOLE_TRAIN_SIZES


def has_papers_data(result: Result) -> bool:
    """Whether it was scored on all of dev, and trained on as many questions as DROP has."""
    return scored_part(result) == WHOLE_DEV and all(map(_trained_on_as_much, result.records))
