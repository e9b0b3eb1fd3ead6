"""The further sets of questions, under a profile's `evaluate_on`, that every model is scored on."""

from pathlib import Path

from pipeline.config.params_file import Profile
from pipeline.core.errors import UserError
from pipeline.core.layout import home
from pipeline.data.leakage import count_trained_on
from pipeline.data.questions import Corpus
from pipeline.data.reader import has_answers, read_drop
from pipeline.data.sources import local_path


def read_set(name: str, path: Path) -> Corpus:
    corpus = read_drop(path)
    if not has_answers(corpus):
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


def refuse_trained_sets(profile: Profile, training: Corpus) -> None:
    """Checks those of the further sets and the test file that are at hand, and have answers."""
    sets = [(f"the set {name!r}", own, "dev") for name, own in profile.evaluate_on.items()]
    for name, settings, part in [*sets, ("the test file", profile.test, "test")]:
        path = local_path(settings, home())
        if path and path.exists() and has_answers(corpus := read_drop(path, part)):
            count_trained_on(corpus, training, name)
