"""Tables that reach across studies, for the README and the docs."""

from collections.abc import Sequence

from pipeline.analysis import authors, causes
from pipeline.analysis.pair import Pair
from pipeline.analysis.studies import StudyReport
from pipeline.analysis.tables.contrasts import covers_passages_only
from pipeline.analysis.tables.table import Cell, Table, signed


def _gain(report: StudyReport, model: str) -> Cell:
    contrast = report.differences.get(model)
    if not (contrast and contrast.estimate):
        return None
    differs = causes.what_differs(report.results[report.study.baseline], report.results[model])
    return contrast.estimate.interval if causes.is_ablation(differs) else "no ablation"


def overview_table(reports: Sequence[StudyReport]) -> Table:
    rows: list[list[Cell]] = []
    for report in reports:
        for result in report.shown:
            study = report.study.title if result is report.shown[0] else ""
            scores = result.mean("em"), result.mean("f1")
            gain, paper = _gain(report, result.model), authors.printed_score(result)
            rows.append([study, report.label(result.model), *scores, gain, paper])
    over = " over passages only" if any(map(covers_passages_only, reports)) else ""
    gain_name = f"F1 over the baseline, 95% interval{over}"
    return Table("Overview", ["Study", "Model", "EM", "F1", gain_name, "The paper's F1"], rows)


def pairs_table(pairs: Sequence[Pair]) -> Table:
    rows: list[list[Cell]] = []
    for pair in pairs:
        before, after = map(authors.printed_score, (pair.first, pair.second))
        paper = signed(after - before) if before and after else None
        rows.append([pair.name, pair.f1, pair.em, paper])
    notes = list(dict.fromkeys(note for pair in pairs for note in pair.notes))
    return Table("Differences", ["Models", "F1", "EM", "The paper's F1"], rows, notes)
