"""The run record: what a run scored and what made it, with no text of the data in it."""

from pipeline.config.parameters import flatten
from pipeline.records.files import (
    FILES,
    SCORE_COLUMNS,
    csv_text,
    passage_key,
    publish,
    write_record,
)
from pipeline.records.record import Record
from pipeline.records.summary import FORMAT, Summary

__all__ = [
    "FILES",
    "FORMAT",
    "SCORE_COLUMNS",
    "Record",
    "Summary",
    "csv_text",
    "flatten",
    "passage_key",
    "publish",
    "write_record",
]
