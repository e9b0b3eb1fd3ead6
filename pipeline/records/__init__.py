"""The run record: what a run scored and what made it, with no text of the data in it."""

from pipeline.records.files import SCORE_COLUMNS, csv_text, passage_key, publish, write_record
from pipeline.records.record import Record
from pipeline.records.summary import FORMAT, Summary

__all__ = [
    "FORMAT",
    "SCORE_COLUMNS",
    "Record",
    "Summary",
    "csv_text",
    "passage_key",
    "publish",
    "write_record",
]
