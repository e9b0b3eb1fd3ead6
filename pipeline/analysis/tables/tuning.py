"""The table of the levels that the arms of a tuned grid stand at."""

from pipeline.analysis import notes
from pipeline.analysis.studies import StudyReport
from pipeline.analysis.tables.table import Cell, Table
from pipeline.analysis.tuning import Arm, Tuning


def _arm_name(tuning: Tuning, arm: Arm) -> str:
    pairs = zip(tuning.asked, arm.levels, strict=True)
    return ", ".join(f"{factor.label} {factor.levels[level]}" for factor, level in pairs)


def tuning_notes(report: StudyReport) -> list[str]:
    """For any table of the study: the chosen levels, and where a better one may be missed."""
    if not (tuning := report.tuning):
        return []
    choices, edges, unfinished = [], [], []
    for arm in tuning.arms:
        if not arm.chosen:
            continue
        name, levels = _arm_name(tuning, arm), zip(tuning.tuned, arm.chosen, strict=True)
        choices.append(f"{' and '.join(factor.levels[at] for factor, at in levels)} for {name}")
        edges += [name] * bool(tuning.at_the_edge(arm))
        if len(arm.scores) < len(arm.models):
            unfinished.append(f"{name} ({len(arm.scores)} of {len(arm.models)})")
    tuned = notes.some(factor.label for factor in tuning.tuned)
    found = [
        f"Each arm stands at its own best {tuned}, picked on the passages set aside: "
        f"{notes.some(choices, most=12)}."
    ]
    if edges:
        found.append(
            f"The choice is at the edge of its range for {notes.some(edges)}, so a value beyond "
            "it might do better."
        )
    if unfinished:
        found.append(f"Only some levels have a finished run for {notes.some(unfinished)}.")
    return found if choices else []


def tuning_table(report: StudyReport) -> Table | None:
    if not (tuning := report.tuning) or not tuning.chosen_models or report.on:
        return None
    rows: list[list[Cell]] = []
    for arm in tuning.arms:
        chosen = "chosen, at the edge" if tuning.at_the_edge(arm) else "chosen"
        for at in arm.models:
            levels = [factor.levels[level] for factor, level in zip(tuning.tuned, at, strict=True)]
            score, mark = arm.scores.get(at, "not run"), chosen if at == arm.chosen else None
            rows.append([_arm_name(tuning, arm), *levels, score, mark])
    columns = ["Arm", *(factor.label for factor in tuning.tuned), "Set-aside F1", "Choice"]
    return Table("Tuning of each arm", columns, rows, tuning_notes(report))
