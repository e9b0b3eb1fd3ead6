"""The columns that say which model a row is: its level of each factor, and its name."""

from collections.abc import Sequence
from dataclasses import replace

from pipeline.analysis.studies import StudyReport
from pipeline.analysis.tables.table import NAME, Table


def with_model_columns(
    table: Table, report: StudyReport, models: Sequence[str], shows_levels: bool = True
) -> Table:
    """`models` has each row's. The files get every column, after the table's own.

    A page or a paper shows the levels only where a label is a mere number, and `shows_levels`.
    """
    study = report.study
    factors = study.factors if study.kind == "grid" else []
    taken = {*table.columns, NAME}
    levels = [f"{own.label} (factor)" if own.label in taken else own.label for own in factors]
    rows = [
        [*row, *(study.levels_of(model).values() if factors else ()), model]
        for row, model in zip(table.rows, models, strict=False)
    ]
    unshown = () if study.is_numbered and shows_levels else tuple(levels)
    return replace(
        table,
        columns=[*table.columns, *levels, NAME],
        rows=rows,
        not_in_a_paper=(*table.not_in_a_paper, *unshown, NAME),
        not_on_a_page=(*unshown, NAME) if study.is_numbered else unshown,
    )
