"""Turns a study's design into its variants."""

from typing import NamedTuple

from pipeline.config.grids import Factor, Grid, size_of
from pipeline.config.params_file import ParamsFile
from pipeline.config.resolution import LocatedLayer, mistakes_in
from pipeline.config.variants import Baseline, Variant
from pipeline.core.errors import UserError

MOST_RUNS = 1_000


class Design(NamedTuple):
    kind: str  # vary, steps or grid
    variants: list[Variant]  # for vary and steps, the baseline and then each entry
    factors: list[Factor]
    idle: list[str]  # why it cannot be run on this profile, as an entry that changes nothing


def _changes_one_by_one(baseline: Baseline, kind: str) -> Design:
    """In `vary` each entry changes the baseline, and in `steps` the entry before it."""
    variants, idle, changes = [baseline.unchanged()], [], list[LocatedLayer]()
    for entry, change in getattr(baseline.file.studies[baseline.study], kind).items():
        own = LocatedLayer(f"studies.{baseline.study}.{kind}.{entry}", change)
        changes = [*changes, own] if kind == "steps" else [own]
        variant = baseline.changed(changes, entry)._replace(
            title=change.title or entry, entry=entry
        )
        if variant.signature == variants[-1 if kind == "steps" else 0].signature:
            keys = ", ".join(change.values()) or "it sets no key"
            idle.append(f"{entry!r}: it changes nothing, or only what nothing reads ({keys})")
        variants.append(variant)
    return Design(kind, variants, [], idle)


def expand(file: ParamsFile, name: str) -> Design:
    """The study's design on the profile in use.

    An idle entry is refused only when its study is run. A profile or a changed default can make
    one idle, and that should be in the way of no other study.
    """
    study = file.studies[name]
    with mistakes_in(f"study {name!r}"):
        models = size_of(study) if study.grid else 1 + len(study.vary or study.steps)
        seeds = len(file.seeds_of(name))
        if models * seeds > MOST_RUNS:
            raise UserError(
                f"its design has {models * seeds:,} runs ({models:,} models, each with {seeds} of "
                f"the seeds), and the limit is {MOST_RUNS:,}"
            )
    baseline = Baseline(file, name, file.profile)
    if study.grid:
        grid = Grid(baseline)
        idle = grid.idle_levels()
        if study.tuned and file.active.data.choose_on != "aside":
            idle.append(
                "`tuned` picks on passages set aside, and here the scored questions pick the "
                f"epoch. Set profiles.{file.profile}.data.choose_on: aside"
            )
        return Design("grid", grid.variants, grid.factors, idle)
    return _changes_one_by_one(baseline, "vary" if study.vary else "steps")
