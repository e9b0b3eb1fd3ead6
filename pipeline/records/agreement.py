"""Whether records can be paired question by question, and what else sets them apart."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from pipeline.core.errors import UserError
from pipeline.identity.code import short_name
from pipeline.identity.provenance import TRAINING_DATA
from pipeline.records.record import Record

OTHER_QUESTIONS, OTHER_ANSWERS = "other questions", "other answers"


def why_unpaired(first: Record, second: Record) -> str | None:
    """`OTHER_QUESTIONS`, `OTHER_ANSWERS`, or None if row i of one is row i of the other."""
    a, b = first.summary, second.summary
    if a.questions_hash != b.questions_hash:
        return OTHER_QUESTIONS
    if a.answers_hash and b.answers_hash and a.answers_hash != b.answers_hash:
        return OTHER_ANSWERS
    for column in ("passage_id", "query_id", "passage"):
        if not first.scores[column].equals(second.scores[column]):
            raise UserError(
                f"the records {first.folder} and {second.folder} are of the same questions, but "
                f"their scores.csv differ in `{column}`. One was edited; `git restore` undoes that."
            )
    # Where a hash of the answers is unknown, their types can still tell.
    return None if first.scores["type"].equals(second.scores["type"]) else OTHER_ANSWERS


def why_not_one_row(first: Record, second: Record) -> str | None:
    """Why two seeds of a model cannot be averaged, as in "other settings (training.l2)"."""
    if reason := why_unpaired(first, second):
        return reason
    differing = first.summary.against(second.summary).beyond_rounding().names()
    return f"other settings ({', '.join(differing)})" if differing else None


def shared_files(records: Sequence[Record]) -> set[str]:
    """Those that were the same for all these runs, though a later edit was kept for only some."""
    versions = Counter(path for path, _ in {own for r in records for own in r.stored_code.items()})
    gained = (record.summary.all_code().keys() - record.stored_code for record in records)
    return {path for path, count in versions.items() if count == 1}.difference(*gained)


def confounds(records: Sequence[Record]) -> list[str]:
    """A note for each way, beside their parameters, in which these runs are known to differ."""
    runs_by_digest: dict[tuple[bool, str], dict[str, list[str]]] = defaultdict(dict)
    shared = shared_files(records)
    for record in records:
        made_by = record.summary
        data = {(False, name): getattr(made_by, key) for key, name in TRAINING_DATA.items()}
        files = made_by.all_code().items()
        code = {(True, short_name(path)): own for path, own in files if path not in shared}
        weights = {
            (False, f"the weights of {made_by.deciding[key]}"): own.version
            for key, own in (made_by.weights or {}).items()
        }
        for cause, digest in (data | weights | code).items():
            if digest:
                runs_by_digest[cause].setdefault(digest, []).append(record.run_name)
    causes_by_split = defaultdict(list)
    for (is_code, name), runs in runs_by_digest.items():
        if len(runs) > 1:
            causes_by_split[is_code, " against ".join(map(_some, runs.values()))].append(name)
    return [
        f"These runs differ in {f'code ({_some(names)})' if is_code else ' and '.join(names)}, "
        f"which may be why their scores do: {split}."
        for (is_code, split), names in causes_by_split.items()
    ]


def _some(names: list[str]) -> str:
    return (
        ", ".join(names) if len(names) <= 4 else f"{', '.join(names[:3])} and {len(names) - 3} more"
    )
