"""Which of the authors' figures may stand beside a result. None does beside made-up data."""

import numpy as np

from pipeline.analysis import drop_parts
from pipeline.analysis.results import Result
from pipeline.analysis.run_facts import steps_of
from pipeline.paper.logs import BATCH_SIZE, LOGS, Log
from pipeline.paper.printed import paper_score


def printed_score(result: Result, metric: str = "f1", slice_name: str = "full") -> float | None:
    """The paper's figure for the model of that name."""
    if result.on or result.added or drop_parts.is_made_up(result):
        return None
    return paper_score(result.model, slice_name, metric)


def log_of(result: Result) -> Log | None:
    """The authors' log of the model, if ours was trained here and scored on DROP."""
    has_steps = all(map(steps_of, result.records))
    return LOGS.get(result.model) if has_steps and drop_parts.is_drop(result) else None


def in_their_steps(result: Result, steps: float) -> float:
    """As many batches of the authors' size as hold the same number of questions."""
    return steps * result.summary.parameters.training.batch_size / BATCH_SIZE


def steps_made(result: Result) -> int:
    """By a run of the model on average, in batches of the authors' size."""
    return round(
        in_their_steps(result, float(np.mean([steps_of(own) or 0 for own in result.records])))
    )


def score_at_our_steps(result: Result, metric: str = "f1") -> float | None:
    log = log_of(result)
    return log.score_after(steps_made(result), metric) if log else None
