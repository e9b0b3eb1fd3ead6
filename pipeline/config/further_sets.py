"""The further sets of questions, under a profile's `evaluate_on`, that every model is scored on."""

from pathlib import Path

from pipeline.config.params_file import Profile
from pipeline.core.errors import UserError
from pipeline.core.layout import home
from pipeline.data.questions import Corpus
from pipeline.data.reader import read_drop
from pipeline.data.sources import local_path


def read_set(name: str, path: Path) -> Corpus:
    corpus = read_drop(path)
    if not any(answer.texts for question in corpus.questions for answer in question.answers):
        raise UserError(
            f"{path} has no answers, so nothing can be scored on the set {name!r}. "
            "To answer such questions, use the profile's `test`, or `cnaqanet predict`."
        )
    return corpus


def read_sets(profile: Profile) -> dict[str, Corpus]:
    return {
        name: read_set(name, path)
        for name, settings in profile.evaluate_on.items()
        if (path := local_path(settings, home()))
    }
