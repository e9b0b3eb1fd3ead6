"""How many numbers a run's extractor found in each training passage.

A record does not say. So the counts are published beside it, and a clone needs no data.
"""

from pathlib import Path

import numpy as np
from pydantic import BaseModel, NonNegativeInt

from pipeline.analysis.results import Result
from pipeline.config.params_file import ParamsFile
from pipeline.core.errors import UserError
from pipeline.core.schema import validate
from pipeline.core.storage import read_versioned, write_json
from pipeline.data.extractors import extractor_of
from pipeline.data.labels import find_numbers
from pipeline.data.settings import NumberSettings
from pipeline.data.tokenizers import TOKENIZERS
from pipeline.records.scored_questions import unchanged_part

FORMAT = 1


class _CountsFile(BaseModel):
    format: int = FORMAT
    counts: list[NonNegativeInt]  # in the order of the passages' texts


def _count(project: ParamsFile, result: Result) -> list[int]:
    settings = NumberSettings(**result.summary.parameters.numbers)
    tokenize, extract = TOKENIZERS[settings.tokens], extractor_of(settings)
    questions = unchanged_part(project, result.records[0], "train").questions
    passages = sorted({question.passage for question in questions})
    return [len(find_numbers(passage, tokenize(passage), extract)) for passage in passages]


def training_numbers(project: ParamsFile, result: Result) -> np.ndarray | None:
    """None if they are not published, and the run's data or extractor is not at hand."""
    folder = project.layout.reports / "numbers"
    paths = [folder / f"{record.summary.run_id}.json" for record in result.records]
    if path := next(filter(Path.exists, paths), None):
        return np.array(
            validate(_CountsFile, read_versioned(path, FORMAT), f"{path} is damaged").counts
        )
    if result.stale_in:
        return None
    try:
        counts = _count(project, result)
    except UserError:
        return None
    write_json(paths[0], _CountsFile(counts=counts).model_dump())
    return np.array(counts)
