"""The tables of one study."""

from collections.abc import Mapping
from dataclasses import dataclass

from pipeline.analysis.render.table import Beside, Cell, Table
from pipeline.analysis.results import Result
from pipeline.analysis.stats import comparison
from pipeline.analysis.stats.comparison import why_not_comparable
from pipeline.analysis.stats.paper import paper_score
from pipeline.config.catalogue import StudyModels
from pipeline.config.project import Project
from pipeline.scoring.summary import SLICES

_GAINS = {
    "F1": ("f1", "full"),
    "EM": ("em", "full"),
    "Arithmetic F1": ("f1", "arithmetic"),
    "Span F1": ("f1", "span"),
}


def profile_note(profile: str) -> list[str]:
    if profile == "paper":
        return []
    data = "Made-up data and shrunken models" if profile == "demo" else f"Profile {profile}"
    return [f"{data}: these scores are not comparable with the paper's."]


@dataclass(frozen=True)
class StudyReport:
    study: StudyModels
    project: Project
    results: Mapping[str, Result]  # of the models that have been run

    @property
    def present(self) -> list[Result]:
        return [self.results[model] for model in self.study.models if model in self.results]

    @property
    def reference(self) -> Result | None:
        """Whose questions the table is about."""
        return self.results.get(self.study.baseline) or next(iter(self.present), None)

    @property
    def shown(self) -> list[Result]:
        return [result for result in self.present if not why_not_comparable(self.reference, result)]

    def label(self, model: str) -> str:
        stale = model in self.results and self.results[model].stale_in
        return self.study.labels[model] + (" (stale)" if stale else "")

    def scores(self) -> Table:
        slices = [*SLICES, "test"] if self.study.test_column else list(SLICES)
        columns = [(name, metric) for name in slices for metric in ("em", "f1")]
        rows: list[list[Cell]] = []
        for model in self.study.models:
            result = self.results.get(model)
            row: list[Cell] = [self.label(model)]
            for name, metric in columns:
                ours: float | str | None = why_not_comparable(self.reference, result)
                if result and not ours:
                    hidden = name == "test" and not result.tests
                    ours = "hidden" if hidden else result.mean(metric, name)
                row.append(Beside(ours, paper_score(model, name, metric)))
            rows.append([*row, len(result.records) if result else 0])
        names = [f"{name.capitalize()} {metric.upper()}" for name, metric in columns]
        return Table(self.study.title, ["Model", *names, "Seeds"], rows, self._notes())

    def _notes(self) -> list[str]:
        notes = ["Ours, and in brackets the paper's.", *profile_note(self.project.profile)]
        if self.reference:
            summary = self.reference.summary
            kind = "set-aside" if summary.parameters.data.get("aside") else "held-out"
            notes.append(
                f"Scored on {summary.questions:,} {kind} questions, where always giving the "
                f"commonest answer has {summary.commonest_answer_f1:.2f} F1."
            )
        if self.study.test_column and not (self.present and all(r.tests for r in self.present)):
            notes.append("The test set's labels are hidden; only a leaderboard can score it.")
        if self.study.test_column and not comparison.same_test_set(*self.present):
            notes.append("The test scores come from different files, and cannot be compared.")
        for reason in sorted(
            {why_not_comparable(self.reference, r) or "" for r in self.present} - {""}
        ):
            notes.append(f'"{reason}": not those of the baseline; run both again.')
        return notes + [n for n in comparison.caveats(*self.present) if n != comparison.ONE_SEED]

    def gains(self) -> Table:
        baseline = self.results.get(self.study.baseline)
        rows: list[list[Cell]] = []
        for model in (model for model in self.study.models if model != self.study.baseline):
            result = self.results.get(model)
            cells: list[Cell] = [*[why_not_comparable(baseline, result)] * len(_GAINS), None]
            if baseline and result and not cells[0]:
                differs = comparison.describe(comparison.what_differs(baseline, result))
                cells = [*_estimates(comparison.gain(baseline, result)), "; ".join(differs) or None]
            rows.append([self.label(model), *cells])
        title = f"Differences from {self.label(self.study.baseline)}, with 95% intervals"
        columns = ["Model", *_GAINS, "What differs"]
        return Table(title, columns, rows, comparison.caveats(*self.shown))

    def effects(self) -> Table | None:
        if self.study.kind != "list" or not self.study.cells:
            return None
        models, factors = list(self.study.cells.values()), [f.name for f in self.study.factors]
        names = [*factors, " × ".join(factors)]
        problem = why_not_comparable(*map(self.results.get, models))
        rows: list[list[Cell]] = [[name, *[problem] * len(_GAINS)] for name in names]
        notes = [
            "An effect is averaged over the other factor's two levels. The interaction is what the "
            "two gain together beyond the sum of their gains alone."
        ]
        if not problem:
            results = [self.results[model] for model in models]
            contrasts = zip(names, comparison.two_by_two(*results), strict=True)
            rows = [[name, *_estimates(terms)] for name, terms in contrasts]
            notes += comparison.caveats(*results)
        return Table(
            "Effects of the two factors, with 95% intervals", ["Effect", *_GAINS], rows, notes
        )

    def errors(self) -> Table | None:
        outcomes = {result.model: result.outcomes() for result in self.shown}
        if not outcomes:
            return None
        rows: list[list[Cell]] = [
            [self.label(m), *shares.values()] for m, shares in outcomes.items()
        ]
        note = (
            "Percent of all questions, by exact match. The ceiling is the share that have a label. "
            "The other four columns sum to 100. A label for one part of a date or of several spans "
            "earns F1 but no exact match, so such questions fall in the last two."
        )
        return Table("Ceilings and errors", ["Model", *next(iter(outcomes.values()))], rows, [note])

    def by_type(self) -> Table | None:
        if not self.reference:
            return None
        kinds = self.reference.questions["type"]
        counts = kinds.value_counts().sort_index()
        rows: list[list[Cell]] = [
            [
                self.label(r.model),
                *(float(r.scores("f1")[:, kinds == k].mean()) for k in counts.index),
            ]
            for r in self.shown
        ]
        return Table(
            "F1 by answer type", ["Model", *(f"{k} ({n:,})" for k, n in counts.items())], rows
        )


def _estimates(terms: comparison.Terms) -> list[Cell]:
    return [comparison.estimate(terms, *measure) for measure in _GAINS.values()]
