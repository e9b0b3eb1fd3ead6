"""What sets two models' runs apart, and so may be the cause of a difference in their scores."""

from itertools import product

from pipeline.analysis.precedence import weightiest_first
from pipeline.analysis.results import Result
from pipeline.config.parameters import Differences, describe_change
from pipeline.identity.code import short_name
from pipeline.records import Summary
from pipeline.records.agreement import shared_files

_MOST_IN_AN_ABLATION = 4
_SYSTEM = "system"  # all that is known to differ where one was trained elsewhere


def _distinct_runs(result: Result) -> list[Summary]:
    """One of each kind, since most seeds differ in nothing but the seed."""
    runs = (record.summary for record in result.records)
    kinds = {
        repr((r.deciding, r.all_code(), r.weights, r.training_hash, r.training_answers_hash)): r
        for r in runs
    }
    return list(kinds.values())


def what_differs(a: Result, b: Result) -> Differences:
    """The parameters, training data and code that differ, and that can change a result."""
    if a.added or b.added:
        return {} if a.model == b.model else {_SYSTEM: (a.model, b.model)}
    differs: Differences = {}
    shared = set(map(short_name, shared_files([*a.records, *b.records])))
    for before, after in product(_distinct_runs(a), _distinct_runs(b)):
        found = before.against(after)
        # `auto` and `fp32` are the same wherever `auto` chose fp32.
        if before.hardware.get("precision") == after.hardware.get("precision"):
            found = found.beyond_rounding()
        differs |= found.parameters
        hashes = found.training_data | found.weights
        differs |= {name: (old[:8], new[:8]) for name, (old, new) in hashes.items()}
        if code := [name for name in found.code if name not in shared]:
            differs["code"] = (None, ", ".join(code))
    return weightiest_first(differs)


def describe(differs: Differences) -> list[str]:
    return [
        f"code: {new}" if key == "code" else f"{key}: {describe_change(old, new)}"
        for key, (old, new) in differs.items()
    ]


def is_ablation(differs: Differences) -> bool:
    """Whether few enough things differ for a gain to be credited to them."""
    things = {"numbers" if key.startswith("numbers.") else key for key in differs}  # set as one
    return len(things) <= _MOST_IN_AN_ABLATION and _SYSTEM not in differs


def in_a_cell(differs: Differences) -> str:
    """What differs, short enough for a table."""
    if is_ablation(differs):
        return "; ".join(describe(differs)) or "nothing"
    if _SYSTEM in differs:
        return "No ablation: another system"
    return f"No ablation: {len(differs)} things, among them {', '.join(list(differs)[:3])}"


def can_be_listed(differs: Differences) -> bool:
    return _SYSTEM not in differs


def no_ablation_warning(model: str, baseline: str, differs: Differences) -> str:
    if _SYSTEM in differs:
        return f"{model} and {baseline} are separate systems, so this is no ablation."
    return (
        f"{model} differs from {baseline} in {len(differs)} things, so this is no ablation: "
        "the difference cannot be credited to any one of them."
    )
