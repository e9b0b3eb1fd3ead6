"""What a reader should know before they trust some results, in sentences."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from pipeline.analysis import drop_parts
from pipeline.analysis.results import Result, Slice
from pipeline.analysis.run_facts import picked_epoch_aside
from pipeline.analysis.stats.bootstrap import FEWEST_PASSAGES
from pipeline.analysis.stats.contrast import Estimator
from pipeline.identity.provenance import CODE_UNKNOWN
from pipeline.records import Record
from pipeline.records.agreement import confounds
from pipeline.scoring.summary import SLICES

PASSAGES_ONLY = (
    "An interval covers passages only and leaves out training noise, because there is one seed "
    "and no comparable model has several. So there is no verdict."
)
_NOT_THE_PAPERS = "these scores are not comparable with the paper's."


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def some(names: Iterable[str], most: int = 6) -> str:
    """The names in a sentence, cut short where there are many."""
    every = list(names)
    if len(every) > most:
        every = [*every[: most - 1], f"{len(every) - most + 1} more"]
    if len(every) <= 1:
        return "".join(every)
    if any("," in name for name in every):
        return "; ".join(every)
    return f"{', '.join(every[:-1])} and {every[-1]}"


def seeds_of(results: Iterable[Result]) -> str:
    """Such as "3 seeds" or "1 to 3 seeds"."""
    fewest, *more = sorted({len(result.records) for result in results})
    return f"{fewest} to {more[-1]} seeds" if more else counted(fewest, "seed")


def _about_the_data(result: Result) -> str | None:
    if drop_parts.is_made_up(result):
        return f"Made-up data: {_NOT_THE_PAPERS}"
    if drop_parts.has_papers_data(result):
        return None
    scored = drop_parts.scored_part(result)
    if scored is None:
        return f"Not DROP's dev set: {_NOT_THE_PAPERS}"
    if result.added:  # its training is unknown
        return None if scored == drop_parts.WHOLE_DEV else f"Scored on {scored}: {_NOT_THE_PAPERS}"
    return (
        f"Scored on {scored} and trained on {drop_parts.training_part(result)}: {_NOT_THE_PAPERS}"
    )


def data_notices(results: Iterable[Result]) -> list[str]:
    every = list(results)
    # Beside a model that was trained here, an added system has nothing to add to its notice.
    telling = [result for result in every if not result.added] or every
    return list(dict.fromkeys(filter(None, map(_about_the_data, telling))))


def share_earlier_code(results: Collection[Result]) -> bool:
    """Whether they are several, and any are stale only through an edit that came after them all."""
    records = [record for result in results if not result.added for record in result.records]
    stale = [result for result in results if result.stale_in]
    is_code_alone = bool(stale) and all(result.is_todays_model for result in stale)
    is_known = len(results) > 1 and all(record.stored_code for record in records)
    return is_code_alone and is_known and not confounds(records)


def _stale_notices(results: Collection[Result]) -> list[str]:
    by_change: dict[str, list[str]] = {}
    for result in results:
        if result.stale_in:
            by_change.setdefault(", ".join(result.stale_in), []).append(result.short_name)
    if share_earlier_code(results):
        stale = [model for models in by_change.values() for model in models]
        which = some(stale) if len(stale) <= 2 else f"{len(stale)} of the {len(results)} models"
        return [
            f"These runs were all made with the same code, so their differences stand. For {which} "
            f"a new run may score otherwise, since {next(iter(by_change))} has changed."
        ]
    notices = [
        f"{models[0]} is stale: since its run, {keys} changed."
        if len(models) == 1
        else f"{some(models)} are stale: since their runs, {keys} changed."
        for keys, models in by_change.items()
    ]
    trained_here = (result for result in results if not result.added)
    if unknown := [r.model for r in trained_here if not all(own.summary.code for own in r.records)]:
        notices.append(
            f"For {some(unknown)}: {CODE_UNKNOWN}. A record with no digest of its code cannot show "
            "whether today's code would give the same scores."
        )
    return notices


def notices(results: Iterable[Result]) -> list[str]:
    """For the top of any page: data that is not the paper's, and records that are stale."""
    each_once = {result.model: result for result in results}.values()
    return data_notices(each_once) + _stale_notices(each_once)


def _added_notes(results: Sequence[Result]) -> list[str]:
    marks = {result: result.added for result in results if result.added}
    if not marks:
        return []
    notes = [
        f"Trained elsewhere: {some(result.model for result in marks)}. Nothing here can check "
        "that the scored questions were kept out of that training."
    ]
    for result, added in marks.items():
        if added.missing:
            seed = " in one of its runs" if len(result.records) > 1 else ""
            missing = counted(added.missing, "question")
            notes.append(f"{result.model} has no answer{seed} to {missing}, and scores 0 there.")
    return notes


def _trained_on_notes(results: Sequence[Result]) -> list[str]:
    """The most in any run, since a run on a share of the passages has fewer."""
    every = (record.summary for result in results for record in result.records)
    runs = [run for run in every if not run.parameters.training.start_from]
    counts = {
        "scored": max((run.trained_on or 0 for run in runs), default=0),
        "test": max((run.test.trained_on or 0 for run in runs if run.test), default=0),
    }
    return [
        f"{count:,} of the {kind} questions {'was' if count == 1 else 'were'} also trained on."
        for kind, count in counts.items()
        if count
    ]


def _source_notes(results: Sequence[Result]) -> Iterator[str]:
    """For models that start from another, which may have been trained on the scored questions."""
    for result in results:
        run = result.summary
        if source := run.parameters.training.start_from:
            start = f"{result.model} starts from {source}"
            if run.trained_on is None:
                yield f"{start}, which does not say if it was trained on the scored questions."
            for kind, scores in (("scored", run), ("test", run.test)):
                if scores and scores.trained_on:
                    yield (
                        f"{start}. With it, it was trained on {scores.trained_on:,} of the "
                        f"{scores.questions:,} {kind} questions, so its scores there are too high."
                    )


def caveats(results: Sequence[Result]) -> list[str]:
    """The ways in which these records are out of date, or differ beside their parameters."""
    left_out = [
        f"{run} is left out: it has {reason} than the model's other seeds."
        for result in results
        for run, reason in result.left_out.items()
    ]
    if unscored := [run for result in results for run in result.unscored]:
        left_out.append(f"Left out, with no record on this set: {some(unscored, most=12)}.")
    records = [record for result in results for record in result.records]
    about_the_data = [*_trained_on_notes(results), *_source_notes(results), *_added_notes(results)]
    return _stale_notices(results) + left_out + about_the_data + confounds(records)


def _was_best_at_the_end(record: Record) -> bool:
    return record.summary.best_epoch == record.history["epoch"].max()


def epoch_notes(results: Sequence[Result]) -> list[str]:
    """How each run's epoch was picked, and whether it was still improving."""
    trained = {
        f"{result.short_name}-{record.summary.seed}": record
        for result in results
        for record in result.records
        if len(record.history) and not result.on
    }
    notes = []
    if not all(map(picked_epoch_aside, trained.values())):
        notes.append("Epochs were picked on the scored questions, which flatters scores a little.")
    if improving := [run for run, record in trained.items() if _was_best_at_the_end(record)]:
        runs = "every run" if len(improving) == len(trained) else some(improving)
        notes.append(f"The last epoch was the best for {runs}, so more might change the scores.")
    return notes


def interval_notes(
    results: Sequence[Result], estimator: Estimator, parts: Sequence[str | Slice] = SLICES
) -> list[str]:
    """Where the intervals of these models' differences rest on less than their own seeds."""
    notes = []
    if len(results) > 1 and (fraction := estimator.fraction_with(results)):
        models, factors = len(fraction.levels), len(fraction.levels[0])
        if models > factors + 1:
            notes.append(
                "With one seed, a model's noise is assumed to be like the others'. It is measured "
                f"from their seeds, and from what the {factors} main effects leave unexplained of "
                f"the {models} scores. Real interactions add to that, and widen the intervals."
            )
    borrowers_from: dict[tuple[Result, ...], list[str]] = {}
    for result in () if notes else results:
        if len(result.records) == 1:
            borrowers_from.setdefault(estimator.lenders_to(result), []).append(result.short_name)
    notes += [
        f"With one seed, the noise of {some(borrowers)} is assumed. It is borrowed from "
        f"{some(lender.short_name for lender in lenders)}, with room for a model up to twice as "
        "noisy."
        for lenders, borrowers in borrowers_from.items()
        if lenders
    ]
    if () in borrowers_from:
        notes.append(PASSAGES_ONLY)
    sums = (result.by_passage("f1", part) for result in results for part in parts)
    sizes = (len(summed.sizes) for summed in sums if summed)
    if min(sizes, default=FEWEST_PASSAGES) < FEWEST_PASSAGES:
        notes.append(f"On under {FEWEST_PASSAGES} passages, an interval is the whole scale.")
    return notes
