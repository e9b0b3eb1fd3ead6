"""Which studies a command ends on, and the commands to try next. It reads no record."""

from collections.abc import Sequence

from pipeline.config.project import Project


def studies_asked_for(project: Project, models: Sequence[str], study: str | None) -> list[str]:
    """The named study, or else those whose models were all asked for. A model that is in none of
    these brings the study that has the most such models."""
    members = {
        name: set(own.models).difference(project.catalogue.added)
        for name, own in project.reported_studies().items()
    }
    whole = [name for name, own in members.items() if own.issubset(models)]
    chosen = [study] if study and study in members else whole
    left = set(models).intersection(set().union(*members.values()))
    while left := left.difference(*(members[name] for name in chosen)):
        chosen.append(max(members, key=lambda name: len(members[name] & left)))
    return chosen


def next_steps(project: Project, studies: Sequence[str], models: Sequence[str]) -> str:
    """Where the report is, and commands about the last of `models` in the first of `studies`."""
    layout, catalogue, known = project.layout, project.catalogue, project.reported_studies()
    steps = {}
    for study in (known[name] for name in studies):
        members = dict.fromkeys([study.baseline, *study.models])
        have_run = [model for model in members if catalogue.published_runs(model)]
        if asked := [model for model in have_run if model in models]:
            if (first := have_run[0]) != (last := asked[-1]):
                steps[f"compare {first} {last}"] = "their difference"
            steps[f"errors {last}"] = "its wrong answers"
            break
    steps["ui"] = "all runs in MLflow"
    width = max(len(layout.command(words)) for words in steps)
    lines = [f"  {layout.command(words):{width}}  # {gives}" for words, gives in steps.items()]
    return "\n".join([layout.report_notice, "Try next:", *lines])
