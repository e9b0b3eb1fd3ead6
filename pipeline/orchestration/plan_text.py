"""A plan as a short table, and as JSON."""

from collections import Counter
from typing import Any

from tabulate import tabulate

from pipeline.orchestration.plan import Plan

_MOST_ROWS = 40


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "?"
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6_000 else f"{seconds / 3_600:.1f} h"


def plan_json(plan: Plan) -> dict[str, Any]:
    return {
        "runs": [
            {
                "model": planned.run.model.name,
                "seed": planned.run.seed,
                "state": planned.state,
                "why": planned.why,
                "seconds": planned.seconds,
            }
            for planned in plan.runs
        ],
        "stages": [
            {"stage": planned.step.name, "why": planned.why, "seconds": planned.seconds}
            for planned in plan.steps
        ],
        "seconds": plan.seconds,
    }


def plan_table(plan: Plan) -> str:
    """Of a long plan, only the first runs that are due."""
    shown = plan.runs if len(plan.runs) <= _MOST_ROWS else plan.due[:_MOST_ROWS]
    rows = [[p.step.name, "due", duration(p.seconds), p.why] for p in plan.steps]
    rows += [[p.run.name, p.state, duration(p.seconds) if p.due else "", p.why] for p in shown]
    lines = []
    if rows:
        headers, alignment = ["Run", "State", "Time", "Why"], ["left", "left", "right", "left"]
        lines.append(tabulate(rows, headers, colalign=alignment, disable_numparse=True))
    if len(shown) < len(plan.runs):
        lines.append(f"{len(plan.runs) - len(shown)} runs are not shown; `plan --json` has all.")
    states = Counter(planned.state for planned in plan.runs)
    counts = ", ".join(f"{count} {state}" for state, count in states.items()) or "none"
    return "\n".join([*lines, f"Runs: {counts}. {_total(plan)}"])


def _total(plan: Plan) -> str:
    if not (plan.due or plan.steps):
        return "Nothing is due."
    side_by_side = f", {plan.jobs} runs at a time" if plan.jobs > 1 else ""
    times = [planned.seconds for planned in plan.steps] + [run.seconds for run in plan.due]
    if None not in times:
        return f"About {duration(plan.known_seconds)} on this machine{side_by_side}."
    least = f"At least {duration(plan.known_seconds)}{side_by_side}. " if any(times) else ""
    return f'{least}This machine has no time for a "?" yet; `cnaqanet plan --measure` finds one.'
