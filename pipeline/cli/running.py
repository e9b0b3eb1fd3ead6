"""Commands that make a workspace, and plan and run its studies."""

import math
import sys
from contextlib import ExitStack, closing, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.cli.common import AsJson, ProfileName, emit, enter_workspace
from pipeline.core.errors import UserError, warn

if TYPE_CHECKING:
    from pipeline.config.catalogue import Run
    from pipeline.config.edits import EditedParams
    from pipeline.config.project import Project

Models = Annotated[list[str] | None, typer.Argument(help="By default, all but `further`.")]
StudyName = Annotated[str | None, typer.Option("--study", help="This study's models and seeds.")]
SourcePath = Annotated[
    Path | None, typer.Option("--source", help="A zip, folder or file in place of the download.")
]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="KEY is a dotted path in params.yaml."),
]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", min=1, help="Runs side by side on a machine. By default, as fit."),
]
Missing = Annotated[
    bool, typer.Option("--missing", help="Leave out runs that have a current published record.")
]


def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make a workspace: git, DVC, parameters and its own copy of the code."""
    from pipeline.orchestration.workspace import create_workspace

    create_workspace(folder)
    print(f"Made {folder}. In it, `cnaqanet run` trains the demo.")


def upgrade() -> None:
    """Merge the installed release into this workspace's code, keeping your edits."""
    from pipeline.orchestration.locks import exclusive_run
    from pipeline.orchestration.upgrade import upgrade_workspace

    enter_workspace()
    with exclusive_run():
        upgraded = upgrade_workspace()
    print("Upgraded; `git log` shows the merge." if upgraded else "The workspace is up to date.")


def _settle(
    draft: "EditedParams", models: list[str], study: str | None
) -> tuple["Project", list["Run"]]:
    """Checks the edited parameters, and warns of settings that have no effect on the runs."""
    from pipeline.config.ineffective import ineffective_settings
    from pipeline.identity.today import Today

    draft.project().choose(models, study)  # before the sources, which may be large
    draft.pin_sources()
    project = draft.project()
    runs = project.choose(models, study)
    Today(project).check_sets()
    chosen = list(dict.fromkeys(run.model for run in runs))
    for warning in ineffective_settings(project.catalogue, chosen, draft.assigned):
        warn(warning)
    return project, runs


def plan(
    models: Models = None,
    study: StudyName = None,
    profile: ProfileName = None,
    source: SourcePath = None,
    settings: Assignments = None,
    jobs: Jobs = None,
    missing: Missing = False,
    measure: Annotated[
        bool, typer.Option("--measure", help="First time a few steps of each distinct network.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """What `run` would do, why, how long it would take, and what it could detect."""
    from pipeline.analysis.detection import detection
    from pipeline.config.edits import edited_params
    from pipeline.core.processes import threads_each
    from pipeline.orchestration.plan import Planner
    from pipeline.orchestration.plan_text import plan_json, plan_table

    source = source and source.expanduser().resolve()
    enter_workspace()
    project, runs = _settle(edited_params(profile, source, settings or []), models or [], study)
    planned = Planner(project).plan(runs, jobs, missing)
    if measure:
        from pipeline.orchestration import measuring

        due = [each.run.model for each in planned.due]
        with redirect_stdout(sys.stderr):  # a user's head may print
            measuring.measure(project, due, threads_each(planned.jobs))
        planned = Planner(project).plan(runs, jobs, missing)
    try:
        found = detection(project, project.as_study(models or [], study))
    except UserError as error:  # a damaged record stands in the way of no plan
        found = None
        warn(f"the plan cannot say what these runs would detect, since {error}")
    power = {"detectable": found and found.f1, "seeds_for_within": found and found.seeds_for_within}
    lines = [plan_table(planned), *([found.sentence] if found else [])]
    emit(as_json, plan_json(planned) | power, lines)


def run(
    models: Models = None,
    profile: Annotated[str | None, typer.Option(help="One of params.yaml's profiles.")] = None,
    study: StudyName = None,
    source: SourcePath = None,
    settings: Assignments = None,
    jobs: Jobs = None,
    missing: Missing = False,
    hours: Annotated[
        float | None, typer.Option(help="Stop at a checkpoint after this many hours.")
    ] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Train on this Ray cluster.")
    ] = None,
    stages_only: Annotated[
        bool, typer.Option("--stages-only", help="Write the stage files for `dvc repro`, and stop.")
    ] = False,
) -> None:
    """Write the options to params.yaml, run what is out of date, and report."""
    from pipeline.config.edits import edited_params
    from pipeline.orchestration.cluster import Cluster
    from pipeline.orchestration.locks import exclusive_run
    from pipeline.orchestration.stage_files import remove_generated_files
    from pipeline.orchestration.study import Request, run_study, write_stages

    if hours is not None and not 0 < hours < math.inf:
        raise UserError(f"--hours should be a number above 0, and is {hours}")
    source = source and source.expanduser().resolve()
    enter_workspace()
    with exclusive_run(), ExitStack() as connections:
        draft = edited_params(profile, source, settings or [])
        project, _ = _settle(draft, models or [], study)
        request = Request(models or [], study, jobs, missing, hours)
        uses_ray = ray and not stages_only
        cluster = (
            connections.enter_context(closing(Cluster(str(ray), jobs or 1))) if uses_ray else None
        )
        draft.save()
        if project.profile != draft.original_profile:  # nobody has asked for their runs on this one
            remove_generated_files()
        if not stages_only:
            run_study(project, request, cluster)
        elif files := write_stages(project, request):
            print(f"The stages are written. Run them with: dvc repro {' '.join(files)}")
        else:
            print("Each run has a current record, so no stage is needed.")


COMMANDS = (init, plan, run, upgrade)
