"""The command that checks a GPU."""

from typing import TYPE_CHECKING, Annotated, Any

import typer
from tabulate import tabulate

from pipeline.cli.common import AsJson, DropFile, emit, paper_project
from pipeline.core.errors import UserError

if TYPE_CHECKING:
    from pipeline.evaluation.device_check import DeviceCheck

_MODELS = ("simple_baseline", "cnaqanet", "best")


def check_gpu(
    data: DropFile,
    models: Annotated[
        list[str] | None,
        typer.Option("--model", help=f"May be repeated. By default {', '.join(_MODELS)}."),
    ] = None,
    steps: Annotated[int, typer.Option(min=1, help="Timed steps, after a warm-up.")] = 200,
    as_json: AsJson = False,
) -> None:
    """Test that training on the GPU agrees with the CPU and resumes, and measure its speed."""
    from pipeline.data.reader import read_drop

    project = paper_project()
    parameters = {model: project.parameters(model) for model in models or _MODELS}
    corpus = read_drop(data)
    from pipeline.evaluation.device_check import check_model  # imports torch, so after the checks
    from pipeline.training import hardware

    device = hardware.require_gpu()
    checks = {model: check_model(corpus, own, device, steps) for model, own in parameters.items()}
    machine = hardware.describe(device, "")
    del machine["hardware"]["precision"]  # each model has its own
    name, version = machine["hardware"]["device"], machine["versions"]["torch"]
    heading = f"{name}, torch {version}, {steps} timed steps"
    found = machine | {"models": {model: _as_json(check) for model, check in checks.items()}}
    emit(as_json, found, [heading, "", _table(checks)])
    faults = [f"{model}: {fault}" for model, check in checks.items() for fault in check.faults()]
    if faults:
        raise UserError("this GPU failed the check.\n" + "\n".join(faults))


def _as_json(check: "DeviceCheck") -> dict[str, Any]:
    agreement = check.agreement
    return {
        "precision": check.precision,
        "questions_per_second": check.questions_per_second,
        "gaps": {precision: gaps._asdict() for precision, gaps in agreement.gaps.items()},
        "same_answers": agreement.same_answers,
        "questions": agreement.questions,
        "resumes": check.resumes,
        "faults": check.faults(),
    }


def _table(checks: dict[str, "DeviceCheck"]) -> str:
    """In Markdown."""
    rows = []
    for model, check in checks.items():
        gaps = check.agreement.gaps.items()
        row = {
            "Model": f"`{model}`",
            "Precision": check.precision,
            "Questions a second": f"{check.questions_per_second:,.0f}",
            "Loss gap": ", ".join(f"{gap.loss:.0e} in {name}" for name, gap in gaps),
            "Gradient gap": ", ".join(f"{gap.gradient:.0e} in {name}" for name, gap in gaps),
            "Same answers": f"{check.agreement.same_answers} of {check.agreement.questions}",
            "Resumes": "yes" if check.resumes else "no",
        }
        rows.append(row)
    alignment = ("left", "left", "right", "left", "left", "right", "left")
    return tabulate(rows, "keys", "pipe", colalign=alignment, disable_numparse=True)


COMMANDS = (check_gpu,)
