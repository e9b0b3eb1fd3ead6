"""What a record tells of how its run was trained."""

from typing import Any

from pipeline.records import Record


def picked_epoch_aside(record: Record) -> bool:
    """Whether its history is of passages set aside, and not of the scored questions."""
    return record.summary.parameters.data.get("choose_on") == "aside"


def steps_of(record: Record) -> int | None:
    """None for a system that was trained elsewhere."""
    history = record.history
    return int(history["step"].max()) if len(history) and "step" in history else None


def compute_of(record: Record) -> dict[str, Any]:
    """What training it took. The hours are those of its steps alone."""
    hardware = record.summary.hardware
    device, threads = hardware.get("device"), hardware.get("threads")
    if device == "cpu":
        device = f"{hardware.get('cpu', 'CPU')}, {threads} thread{'s' * (threads != 1)}"
    return {
        "hours": float(record.history["seconds"].sum()) / 3_600,
        "hardware": device,
        "precision": hardware.get("precision"),
        "trainable_parameters": record.metrics.get("trainable_parameters"),
        "steps": steps_of(record),
    }
