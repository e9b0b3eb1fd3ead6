"""The sentences that open a report: what was run, what is established, and what is not."""

from collections import Counter
from collections.abc import Iterable, Sequence

from pipeline.analysis import causes
from pipeline.analysis.notes import counted, seeds_of, some
from pipeline.analysis.stats.contrast import Contrast
from pipeline.analysis.stats.verdicts import why_no_verdict, with_marks
from pipeline.analysis.studies import StudyReport, by_size
from pipeline.analysis.tables.table import Table, show, signed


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


def _named(report: StudyReport, contrasts: Iterable[Contrast]) -> str:
    """The largest few, models before effects, each with its difference in F1."""
    models = {contrast: model for model, contrast in report.differences.items()}
    aliased = {contrast for effect, contrast in report.effects if effect.aliases}
    names = []
    for contrast in sorted(contrasts, key=lambda own: (own not in models, by_size(own))):
        verdict = report.verdicts[contrast]
        figure = f"{signed(float(verdict.estimate.delta))} F1"
        if contrast in aliased:
            figure += " with the interactions that share its row"
        if contrast in models:
            pair = report.results[report.study.baseline], report.results[models[contrast]]
            if not causes.is_ablation(causes.what_differs(*pair)):
                figure += " but no ablation"
        marks = verdict.marks if verdict.sign or verdict.is_small else []
        names.append(with_marks(contrast.name, [figure, *marks]))
    return some(names, most=4)


def study_findings(report: StudyReport) -> str:
    on_sets = (f"On the set {name}: {_findings(own)}" for name, own in report.on_sets.items())
    return " ".join([_findings(report), *on_sets])


def _findings(report: StudyReport) -> str:
    if not report.reference or report.reference.questions.empty:
        return "No model is scored yet." if report.on else "Not run."
    best = max(report.shown, key=lambda result: result.mean("f1") or 0)
    sentences = []
    if len(report.present) < len(report.study.models):
        done = "Scored" if report.on else "Run"
        sentences.append(
            f"{done} so far: {len(report.present)} of {len(report.study.models)} models."
        )
    sentences.append(f"The highest F1 is {show(best.mean('f1'))}, of {report.label(best.model)}.")
    verdicts = report.verdicts
    established = [own for own, verdict in verdicts.items() if verdict.sign]
    own_verdicts = {own: verdicts[own] for own in report.questions if own not in established}
    unjudged = [own for own, verdict in own_verdicts.items() if not verdict.ruling]
    small = [own for own, verdict in own_verdicts.items() if verdict.is_small]
    undecided = [own for own in own_verdicts if own not in small and own not in unjudged]
    if established:
        sentences.append(f"Established: {_named(report, established)}.")
    elif verdicts:
        sentences.append("No difference is established.")
    if small:
        sentences.append(f"Smaller than {report.study.within:g}: {_named(report, small)}.")
    if undecided:
        sentences.append(f"Undecided: {_named(report, undecided)}.")
    if unjudged:
        reason = why_no_verdict(verdicts[unjudged[0]].estimate)
        sentences.append(f"Measured, but not judged with {reason}: {_named(report, unjudged)}.")
    return " ".join(sentences)


def claims_findings(claims: Table) -> str:
    kinds = ("supported", "contradicted", "smaller", "undecided")
    found = Counter(
        k for text in claims.column("Verdict") for k in kinds if show(text).startswith(k)
    )
    if not found:
        return "None has a verdict."
    counts = [
        f"{number} {kind.replace('smaller', 'surely small')}" for kind, number in found.items()
    ]
    if rest := len(claims.rows) - found.total():
        counts.append(f"{rest} without a verdict")
    return f"Of {counted(len(claims.rows), 'figure')}: {some(counts)}."
