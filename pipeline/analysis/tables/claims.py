"""The table of the paper's claims, each against our interval."""

import re
from collections import defaultdict

from pipeline.analysis import authors, drop_parts, notes
from pipeline.analysis.profile import ProfileAnalysis
from pipeline.analysis.results import Result
from pipeline.analysis.stats.comparison import NOT_RUN, same_test_set
from pipeline.analysis.stats.contrast import Contrast
from pipeline.analysis.stats.verdicts import Verdict, with_marks
from pipeline.analysis.tables.table import Cell, Established, Table, show, signed
from pipeline.paper.claims import CLAIMS, Claim

_FIRM_SEEDS = 3
_AT_OUR_STEPS = "Authors at our steps"
_ON_DROP = [
    "A verdict is about the sign of a difference, not the size of the paper's figure. A figure "
    "that a study asks about has that study's verdict, and the others are corrected together "
    f"(Holm). A verdict is indicative with under {_FIRM_SEEDS} seeds, or on less than DROP's whole "
    "train and dev sets.",
    f"{_AT_OUR_STEPS} is their own difference after as many steps of training as our runs made, "
    "from their logs. Where it is small, an undecided claim is no evidence against the paper. The "
    "logs score all of dev, and so this column does, also for a claim about a part of it.",
    "Numbers are counted in the training passages. The paper's figure very likely comes from an "
    "early script of the authors', and their later one gives about 9%.",
]
_NOT_DROP = "The paper is judged only on DROP's own questions, so these get no verdict."
_MARKS = {
    "indicative": f"With under {_FIRM_SEEDS} seeds or a part of DROP, a verdict is indicative.",
    "undecided": "Undecided is no evidence against a claim.",
    "stale": "Some of the runs are stale.",
}


def _test_difference(metric: str, baseline: Result, other: Result) -> str:
    before, after = baseline.mean(metric, "test"), other.mean(metric, "test")
    if before is None or after is None:
        return "hidden"
    return signed(after - before) if same_test_set(baseline, other) else "other test sets"


def _at_our_steps(contrast: Contrast, pair: list[Result]) -> str | None:
    if contrast.metric == "numbers" or contrast.part == "test":
        return None
    before, after = (authors.score_at_our_steps(result, contrast.metric) for result in pair)
    return None if before is None or after is None else signed(after - before)


def _wording(claim: Claim, verdict: Verdict, pair: list[Result]) -> str:
    if not verdict.ruling:
        return verdict.text
    words, marks = verdict.words, verdict.marks
    if verdict.sign:
        _, comma, size = words.partition(",")
        words = ("supported" if verdict.sign == claim.sign else "contradicted") + comma + size
    if not all(drop_parts.has_papers_data(r) and len(r.records) >= _FIRM_SEEDS for r in pair):
        marks.append("indicative")
    if any(result.stale_in for result in pair):
        marks.append("stale")
    return with_marks(words, marks)


def _row(analysis: ProfileAnalysis, claim: Claim, contrast: Contrast) -> list[Cell]:
    pair, metric = analysis.claims_models(claim), contrast.metric
    ours: Cell = contrast.problem
    wording = None
    if not ours and contrast.part == "test":
        ours = _test_difference(metric, *pair)
    elif estimate := contrast.estimate:
        ours = estimate.interval
        if all(map(drop_parts.is_drop, pair)):
            verdict = analysis.verdict_on(contrast)
            ours = Established(*ours) if verdict.sign else ours
            wording = _wording(claim, verdict, pair)
    paper = None if any(map(drop_parts.is_made_up, pair)) else signed(claim.papers_figure(metric))
    measure = "% more" if metric == "numbers" else metric.upper()
    return [claim.text, claim.section, measure, paper, _at_our_steps(contrast, pair), ours, wording]


def claims_table(analysis: ProfileAnalysis) -> Table:
    rows = [_row(analysis, claim, contrast) for (claim, _), contrast in analysis.claims.items()]
    involved = list(
        {r: None for claim, _ in analysis.claims for r in analysis.claims_models(claim)}
    )
    on_drop = list(map(drop_parts.is_drop, involved))
    every_note = _ON_DROP * any(on_drop) + [_NOT_DROP] * (not all(on_drop))
    every_note += notes.interval_notes(involved, analysis.estimator) + notes.caveats(involved)
    needed = dict.fromkeys(model for claim in CLAIMS for model in (claim.baseline, claim.model))
    present = {result.model for claim in CLAIMS for result in analysis.claims_models(claim)}
    if missing := [model for model in needed if model not in present]:
        every_note.append(f"Claims that need these models are {NOT_RUN}: {', '.join(missing)}.")
    columns = ["Claim", "Section", "Measure", "Paper", _AT_OUR_STEPS, "Ours", "Verdict"]
    return Table(
        "The paper's claims",
        columns,
        rows,
        every_note,
        not_in_a_paper=("Section", "Verdict"),
        first_on_a_page=("Measure", "Ours", "Paper", _AT_OUR_STEPS, "Verdict"),
    )


def claims_in_short(claims: Table) -> Table:
    """A row for each claim of that table, with its verdict in a word or two. Empty if none has."""
    said: dict[Cell, dict[Cell, str]] = defaultdict(dict)  # by claim and by measure
    for claim, measure, verdict in claims.only("Claim", "Measure", "Verdict").rows:
        said[claim][measure] = re.split(r":| \(", str(verdict))[0] if verdict else "not judged"
    rows: list[list[Cell]] = []
    for claim, words in said.items():
        each = [f"{word} on {measure}" for measure, word in reversed(words.items())]
        distinct = set(words.values())
        rows.append([claim, ", ".join(each) if len(distinct) > 1 else distinct.pop()])
    verdicts = " ".join(map(show, filter(None, claims.column("Verdict"))))
    found = [note for mark, note in _MARKS.items() if mark in verdicts]
    found += [_NOT_DROP] * (_NOT_DROP in claims.notes)
    return Table(claims.title, ["Claim", "Verdict"], rows if verdicts else [], found)
