"""What a planned study could detect, going by the noise in the profile's records."""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pipeline.analysis.notes import counted
from pipeline.analysis.results import PublishedResults, Result
from pipeline.analysis.stats.bootstrap import PassageError
from pipeline.analysis.stats.contrast import Estimator
from pipeline.analysis.stats.effects import effects
from pipeline.analysis.stats.intervals import ALPHA
from pipeline.analysis.stats.power import detectable
from pipeline.analysis.stats.verdicts import SEED_COUNTS
from pipeline.analysis.tuning import Tuning
from pipeline.config.catalogue import StudyModels
from pipeline.config.project import Project


class Detection(NamedTuple):
    f1: float  # the smallest difference that would be established four times in five
    within: float
    seeds_for_within: int | None  # None if a hundred would not do

    @property
    def sentence(self) -> str:
        found = f"Four times in five, these seeds would establish a difference of {self.f1:.1f} F1."
        if self.f1 <= self.within:
            return found
        if self.seeds_for_within is None:
            return f"{found} For {self.within:g} F1, even {SEED_COUNTS[-1]} seeds would be too few."
        return f"{found} For {self.within:g} F1 it takes {counted(self.seeds_for_within, 'seed')}."


def _questions(study: StudyModels) -> list[dict[str, float]]:
    """The study's own, each as weights on its models."""
    if study.kind != "grid":
        steps = list(pairwise(model for _, model in study.steps))
        pairs = steps or [(study.baseline, own) for own in study.models if own != study.baseline]
        return [{before: -1, after: 1} for before, after in pairs]
    found = []
    for effect in effects(study.factors, study.cells, study.cells):
        weights: dict[str, float] = defaultdict(float)
        for cell, weight in effect.weights.items():
            weights[study.cells[cell]] += weight
        found += [weights] * (len(effect.moves) == 1)
    return found


def _typical_passage_error(estimator: Estimator, results: list[Result]) -> PassageError:
    """The median over differences from the first, without what more seeds would remove."""
    first, *others = results
    found = (estimator.difference("", first, other).estimate for other in others)
    estimates = [own for own in found if own and own.has_enough_passages]
    errors = [own.with_seeds(1).passages for own in estimates]
    if not errors:
        return PassageError(np.zeros(()), np.zeros(()), np.inf)
    error = np.median([(own.below + own.above) / 2 for own in errors], keepdims=True)[0]
    return PassageError(error, error, float(np.median([own.degrees_of_freedom for own in errors])))


def detection(project: Project, study: StudyModels) -> Detection | None:
    """None if the study asks nothing, or no record tells the noise between seeds."""
    study = Tuning(study, {}).study if study.is_tuned else study
    published, questions = PublishedResults(project), _questions(study)
    lenders = [own for own in published.with_several_seeds() if own.is_todays_model]
    if not (questions and lenders):
        return None
    trained = [model for model in study.models if model not in project.catalogue.added]
    bodies = {project.parameters(model).network.body for model in trained}
    like = max(lenders, key=lambda own: own.summary.parameters.network.body in bodies)
    estimator, results = Estimator(lenders), published.of_models(study.models, study.own_seeds)
    noise, members = estimator.noise_of(like), estimator.lenders_to(like)
    assert noise
    passages = _typical_passage_error(
        estimator, list(results.values() if len(results) > 1 else members)
    )
    known = {model: len(result.records) for model, result in results.items()}
    pooled = {result.model: len(result.records) for result in members}

    def with_seeds(planned: int) -> float:
        seeds = {
            model: max(known.get(model, 1), planned * (model in trained)) for model in study.models
        }
        further = sum(max(seeds[model] - pooled.get(model, 1), 0) for model in trained)
        pool = noise.pool._replace(degrees_of_freedom=noise.pool.degrees_of_freedom + further)
        kinds = {tuple(sorted((abs(w), seeds[m]) for m, w in own.items())) for own in questions}
        return max(detectable(terms, pool, passages, ALPHA / len(questions)) for terms in kinds)

    enough = next((seeds for seeds in SEED_COUNTS if with_seeds(seeds) <= study.within), None)
    return Detection(with_seeds(len(study.seeds)), study.within, enough)
