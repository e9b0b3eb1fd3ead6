"""What a report opens with: what was run, what is established, and which claims hold."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from pipeline.analysis import causes
from pipeline.analysis.notes import counted, seeds_of, some
from pipeline.analysis.stats.contrast import Contrast
from pipeline.analysis.stats.intervals import Interval
from pipeline.analysis.stats.verdicts import why_no_verdict, with_marks
from pipeline.analysis.studies import StudyReport, by_size
from pipeline.analysis.tables.table import Established, show, signed

_MOST_NAMED, _MOST_EFFECTS, _MOST_UNJUDGED = 4, 8, 3


def what_was_run(reports: Sequence[StudyReport]) -> str:
    results = [result for report in reports for result in report.present]
    if not results:
        return "Nothing has been run yet."
    runs = {record.folder for result in results for record in result.records}
    models = {result.model for result in results}
    sizes = some(f"{size:,}" for size in sorted({len(result.questions) for result in results}))
    return (
        f"This report rests on {counted(len(runs), 'run')}: {counted(len(models), 'model')} with "
        f"{seeds_of(results)} each, scored on {sizes} questions."
    )


class _ByVerdict(NamedTuple):
    """A study's own questions, the largest first."""

    established: list[Contrast]
    small: list[Contrast]
    undecided: list[Contrast]
    unjudged: list[Contrast]

    @classmethod
    def of(cls, report: StudyReport) -> "_ByVerdict":
        found = cls([], [], [], [])
        for contrast in sorted(report.questions, key=by_size):
            verdict = report.verdicts[contrast]
            if verdict.sign:
                found.established.append(contrast)
            elif verdict.is_small:
                found.small.append(contrast)
            else:
                (found.undecided if verdict.ruling else found.unjudged).append(contrast)
        return found


def _is_no_ablation(report: StudyReport, contrast: Contrast) -> bool:
    model = next((model for model, own in report.differences.items() if own is contrast), None)
    if model is None:
        return False
    pair = report.results[report.study.baseline], report.results[model]
    return not causes.is_ablation(causes.what_differs(*pair))


def _is_aliased(report: StudyReport, contrast: Contrast) -> bool:
    return any(effect.aliases for effect, own in report.effects if own is contrast)


def how_far(report: StudyReport) -> list[str]:
    """A sentence if the study is unfinished, and else none."""
    done, planned = len(report.present), len(report.study.models)
    so_far = f"{'Scored' if report.on else 'Run'} so far: {done} of {planned} models."
    return [so_far] * (done < planned)


def _named(report: StudyReport, contrasts: Iterable[Contrast]) -> str:
    """The first few, each with its difference in F1."""
    names = []
    for contrast in contrasts:
        verdict = report.verdicts[contrast]
        figure = f"{signed(float(verdict.estimate.delta))} F1"
        figure += " with the interactions that share its row" * _is_aliased(report, contrast)
        figure += " but no ablation" * _is_no_ablation(report, contrast)
        marks = verdict.marks if verdict.sign or verdict.is_small else []
        names.append(with_marks(contrast.name, [figure, *marks]))
    return some(names, most=_MOST_EFFECTS if report.study.kind == "grid" else _MOST_NAMED)


def finding_lines(report: StudyReport) -> list[str]:
    """One study's finding, a sentence a line. A grid's is about its effects."""
    if not report.reference or report.reference.questions.empty:
        return ["No model is scored yet." if report.on else "Not run."]
    found, lines = _ByVerdict.of(report), []
    further = [own for own in report.asked[len(report.questions) :] if report.verdicts[own].sign]
    if established := found.established + sorted(further, key=by_size):
        lines.append(f"Established: {_named(report, established)}.")
    elif report.verdicts:
        lines.append("No difference is established.")
    if found.small:
        lines.append(f"Smaller than {report.study.within:g}: {_named(report, found.small)}.")
    if found.undecided:
        lines.append(f"Undecided: {_named(report, found.undecided)}.")
    if found.unjudged:
        reason = why_no_verdict(report.verdicts[found.unjudged[0]].estimate)
        lines.append(f"Measured, but not judged with {reason}: {_named(report, found.unjudged)}.")
    lines.insert(len(lines) if report.study.kind == "grid" else 0, _highest(report))
    return how_far(report) + lines


def _highest(report: StudyReport) -> str:
    best = max(report.shown, key=lambda result: result.mean("f1") or 0)
    return f"The highest F1 is {show(best.mean('f1'))}, of {report.label(best.model)}."


def study_findings(report: StudyReport) -> str:
    """As one paragraph, with the finding on each further set."""
    sentences = finding_lines(report)
    for name, further in report.on_sets.items():
        sentences += [f"On the set {name}:", *finding_lines(further)]
    return " ".join(sentences)


class SummaryRow(NamedTuple):
    name: str
    f1: Interval
    marks: list[str]  # what it should be read with


class StudyInSummary(NamedTuple):
    """A study's part of the table that opens the report."""

    report: StudyReport
    tally: str  # what its rows are, and what became of its other questions
    rows: list[SummaryRow]


def _tally(report: StudyReport, found: _ByVerdict, repeated: int, cut: int) -> str:
    if not report.questions:
        is_scored = report.reference and not report.reference.questions.empty
        return " ".join([*how_far(report), *([_highest(report)] if is_scored else [])])
    what = {"grid": "Effects of the factors", "steps": "Gains of the steps"}.get(
        report.study.kind, f"Differences from {report.label(report.study.baseline)}"
    )
    kinds = ("established", f"smaller than {report.study.within:g}", "undecided", "not judged")
    counts = [f"{len(own)} {kind}" for kind, own in zip(kinds, found, strict=True) if own]
    unlisted = [f"{repeated} listed above"] * bool(repeated) + [f"{cut} not listed"] * bool(cut)
    return " ".join([with_marks(f"{what}: {', '.join(counts)}", unlisted) + ".", *how_far(report)])


def summary_of(reports: Sequence[StudyReport]) -> list[StudyInSummary]:
    """The established differences, each once. A study with no verdicts shows its largest."""
    parts, listed = [], set[Hashable]()
    for report in (own for study in reports for own in (study, *study.on_sets.values())):
        found = _ByVerdict.of(report)
        chosen = found.established or found.unjudged
        new = [contrast for contrast in chosen if contrast.figure not in listed]
        rows = []
        for contrast in new[: _MOST_EFFECTS if found.established else _MOST_UNJUDGED]:
            listed.add(contrast.figure)
            verdict = report.verdicts[contrast]
            marks = [verdict.words] * (verdict.is_small or not verdict.sign) + verdict.marks
            marks += ["no ablation"] * _is_no_ablation(report, contrast)
            marks += ["mixed with interactions"] * _is_aliased(report, contrast)
            interval = verdict.estimate.interval
            f1 = Established(*interval) if verdict.sign else interval
            rows.append(SummaryRow(contrast.name, f1, marks))
        tally = _tally(report, found, len(chosen) - len(new), len(new) - len(rows))
        parts.append(StudyInSummary(report, tally, rows))
    return parts
