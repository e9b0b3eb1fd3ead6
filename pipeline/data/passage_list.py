"""A profile's `data.passages`: the list of the only passages to train on."""

from pathlib import Path
from typing import NamedTuple

from pipeline.core.errors import UserError, warn
from pipeline.core.layout import home
from pipeline.core.storage import digest
from pipeline.data.id_lists import read_passage_ids
from pipeline.data.questions import Corpus
from pipeline.data.settings import DataSettings


class PassageList(NamedTuple):
    path: Path
    ids: set[str]

    @classmethod
    def of(cls, settings: DataSettings) -> "PassageList | None":
        """None if the profile has no list. A relative path starts at the workspace."""
        if not settings.passages:
            return None
        path = home() / Path(settings.passages).expanduser()
        listed = cls(path, read_passage_ids(path))
        if not listed.ids:
            raise UserError(f"{path} lists no passage")
        return listed

    @property
    def hash(self) -> str:
        """The same however the file orders or separates the ids."""
        return digest(sorted(self.ids))

    def pick_training(self, parts: dict[str, Corpus]) -> Corpus:
        """The training questions on these passages. A scored passage is never trained on."""
        known = {question.passage_id for part in parts.values() for question in part.questions}
        if missing := self.ids - known:
            raise UserError(
                f"the data lacks {len(missing):,} of the {len(self.ids):,} passages that "
                f"{self.path} lists, such as {min(missing)!r}"
            )
        kept = [
            question for question in parts["train"].questions if question.passage_id in self.ids
        ]
        if not kept:
            raise UserError(f"{self.path} lists only scored passages, which are never trained on")
        if scored := self.ids - {question.passage_id for question in kept}:
            warn(f"{self.path} lists scored passages ({len(scored):,}), which are not trained on")
        return Corpus(kept)


def passages_hash(settings: DataSettings) -> str | None:
    """The hash of the profile's list. Where its file is missing, that in params.yaml serves."""
    try:
        listed = PassageList.of(settings)
    except FileNotFoundError:
        return settings.passages_hash
    return listed.hash if listed else None
