"""How each run stands in the workspace today: its title, its studies and its state."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from pipeline.config.project import Project
from pipeline.core.layout import run_name
from pipeline.identity.provenance import Provenance
from pipeline.records import Summary
from pipeline.tracking import tags
from pipeline.tracking.report_files import StudyFiles


class Standing:
    """Gives the tags that follow params.yaml and the report, even after a run has ended."""

    def __init__(self, project: Project, studies: Iterable[StudyFiles]) -> None:
        self._models = project.catalogue.models
        self._added = project.catalogue.added
        self._sound = {model.name for model in project.catalogue.valid_models()}
        self._study_tags: dict[str, dict[str, str]] = defaultdict(dict)  # by a run's name
        for files in studies:
            study, differences = files.study, files.f1_differences()
            for model in study.models:
                own = {f"{tags.IN_STUDY}{study.name}": "true"}
                if model in differences:
                    own[f"{tags.DIFFERENCE_IN}{study.name}"] = differences[model]
                for name in project.catalogue.run_names(model, study.own_seeds):
                    self._study_tags[name] |= own

    def of_published(self, run: Any, summary: Summary) -> tags.Tags:
        """For the run that holds a published record."""
        stale_in = self._stale_in(summary)
        wanted = self.of_other(run, "stale" if stale_in else "current")
        studies = self._study_tags[run_name(summary.model, summary.seed)]
        return {**wanted, **studies, tags.STALE_IN: stale_in or None}

    def of_other(self, run: Any, state: str | None) -> tags.Tags:
        """For a run that no table counts."""
        ours = (tags.IN_STUDY, tags.DIFFERENCE_IN, tags.STALE_IN)
        wanted: dict[str, str | None] = {key: None for key in run.data.tags if key.startswith(ours)}
        name = run.data.params.get("model")
        if model := self._models.get(name) or self._added.get(name):
            wanted[tags.TITLE] = model.title
        return wanted | {tags.STATE: state}

    def _stale_in(self, summary: Summary) -> str:
        if summary.model in self._added:
            return ""
        if summary.model not in self._sound:
            return "its model, which params.yaml no longer defines"
        today = Provenance(parameters=self._models[summary.model].parameters, seed=summary.seed)
        return ", ".join(summary.against(today).beyond_rounding().parameters)
