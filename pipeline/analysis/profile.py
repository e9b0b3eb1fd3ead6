"""A profile's studies and claims together, so that a figure has one interval and one verdict."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

from pipeline.analysis import drop_parts
from pipeline.analysis.results import PublishedResults, Result
from pipeline.analysis.slices import SliceFinder
from pipeline.analysis.stats.comparison import why_not_comparable
from pipeline.analysis.stats.contrast import Contrast, Estimator, GridFraction
from pipeline.analysis.stats.effects import is_fraction
from pipeline.analysis.stats.intervals import percent_more
from pipeline.analysis.stats.verdicts import Family, Verdict
from pipeline.analysis.studies import StudyReport
from pipeline.config.project import Project
from pipeline.paper.claims import CLAIMS, Claim


class ProfileAnalysis:
    """On the scored questions, or on the further set that `published` is of.

    A study's records are read only once something asks about its models.
    """

    def __init__(self, project: Project, published: PublishedResults | None = None) -> None:
        self.project, self.published = project, published or PublishedResults(project)
        self.studies = project.reported_studies()
        self.estimator = Estimator(self.published.with_several_seeds(), self._fraction_with)
        self._slices = SliceFinder(project)
        self.report, self._fraction = cache(self._make_report), cache(self._find_fraction)
        self._models = {name: set(study.models) for name, study in self.studies.items()}

    def _make_report(self, name: str) -> StudyReport:
        study, published = self.studies[name], self.published
        results = published.of_models(study.models, study.own_seeds)
        absent = (model for model in study.models if model not in results)
        unscored = [run for own in absent for run in published.finished_runs(own, study.own_seeds)]
        shared = self.estimator, self.verdict_on, self._slices.of
        return StudyReport(study, results, *shared, published.on, unscored)

    @cached_property
    def reports(self) -> list[StudyReport]:
        """Of every study, each with its reports on the further sets."""
        reports = list(map(self.report, self.studies))
        for name, settings in self.project.active.evaluate_on.items():
            on_the_set = ProfileAnalysis(self.project, PublishedResults(self.project, name))
            for report, further in zip(reports, map(on_the_set.report, self.studies), strict=True):
                # A set without a source is switched off, though what was published on it shows.
                if further.present or (report.present and settings.source):
                    report.on_sets[name] = further
        return reports

    @cached_property
    def reports_with_own_runs(self) -> list[StudyReport]:
        """Without the unfinished studies that would only repeat runs of others.

        A run that several unfinished studies share belongs to the one with the most models run.
        """

        def is_finished(report: StudyReport) -> bool:
            return len(report.present) == len(report.study.models)

        kept, shown = [], set[Path]()
        for report in sorted(self.reports, key=lambda r: (not is_finished(r), -len(r.present))):
            runs = {record.folder for result in report.present for record in result.records}
            if is_finished(report) or runs - shown:
                kept.append(report)
                shown |= runs
        return [report for report in self.reports if report in kept]

    def _studies_with(self, results: Iterable[Result]) -> list[str]:
        models = {result.model for result in results}
        return [name for name, own in self._models.items() if models <= own]

    def _find_fraction(self, name: str) -> GridFraction | None:
        """None once every model has several seeds, which tell noise from interactions."""
        study = self.studies[name]
        if not (study.cells and is_fraction(study.factors, study.cells)):
            return None
        found = self.report(name).results
        results = [found[model] for model in study.cells.values() if model in found]
        if len(set(results)) < len(study.cells) or why_not_comparable(*results):
            return None
        has_one_seed = any(len(result.records) == 1 for result in results)
        return GridFraction(results, list(study.cells)) if has_one_seed else None

    def _fraction_with(self, results: Iterable[Result]) -> GridFraction | None:
        wanted = set(results)
        fractions = filter(None, map(self._fraction, self._studies_with(wanted)))
        return next((own for own in fractions if wanted.issubset(own.results)), None)

    def _more_numbers(self, contrast: Contrast) -> Contrast:
        from pipeline.analysis.number_counts import training_numbers  # `compare` has no need of it

        before, after = pair = list(contrast.weights)
        if before.summary.training_hash == after.summary.training_hash and drop_parts.is_drop(
            after
        ):
            fewer, more = (training_numbers(self.project, result) for result in pair)
            if fewer is not None and more is not None and fewer.any():
                return replace(contrast, counted=percent_more(more, fewer))
        return replace(contrast, problem="not counted")

    @cached_property
    def claims(self) -> dict[tuple[Claim, str], Contrast]:
        """Our figure for each claim and each of its metrics, if its models have been run."""
        found = {}
        for claim in CLAIMS:
            pair = self.claims_models(claim)
            for metric in claim.metrics if len(pair) == 2 else ():
                own = self.estimator.difference(claim.text, *pair).on(metric, claim.slice_name)
                is_count = metric == "numbers" and not own.problem
                found[claim, metric] = self._more_numbers(own) if is_count else own
        return found

    def claims_models(self, claim: Claim) -> list[Result]:
        """Those of its baseline and its model that have been run."""
        listed = (own for own in (claim.baseline, claim.model) if own in self.project.listed_models)
        return list(self.published.of_models(listed).values())

    @cached_property
    def _claims_family(self) -> Family:
        """The claims that no study asks about. The paper is judged only on DROP's questions."""
        own_claims = (
            own
            for own in self.claims.values()
            if own.part != "test" and all(map(drop_parts.is_drop, own.weights))
            if not (own.problem or self._families_of_studies(own))
        )
        return Family("the claims", own_claims)

    def _families_of_studies(self, contrast: Contrast) -> list[Family]:
        reports = [self.report(name) for name in self._studies_with(contrast.weights)]
        if own := [report.family for report in reports if contrast.figure in report.family.rulings]:
            return own
        # A plain difference on all the questions is in no such family, and slices take time.
        may_explore = len(contrast.weights) > 2 or not isinstance(contrast.part, str)
        exploratory = [report.exploratory_family for report in reports if may_explore]
        return [family for family in exploratory if contrast.figure in family.rulings]

    def verdict_on(self, contrast: Contrast) -> Verdict:
        """From the studies that ask about the figure, or else from the claims, or else alone."""
        families = self._families_of_studies(contrast)
        models = {result.model for result in contrast.weights}
        is_claimed = any(models == {claim.baseline, claim.model} for claim in CLAIMS)
        if not families and is_claimed and not self.published.on:
            families = [self._claims_family]
        return Verdict.of(contrast, families)
