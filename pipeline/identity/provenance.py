"""The one meaning of "the same run": all that made it, and how that differs from another's."""

from functools import cached_property
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from pipeline.config.parameters import Differences, Parameters, differences, keys_that_change
from pipeline.config.parts import as_read
from pipeline.core.schema import Changes
from pipeline.core.storage import digest
from pipeline.identity.code import Digests, edited_files
from pipeline.identity.commit import Commit

TRAINING_DATA = {"training_hash": "training questions", "training_answers_hash": "training answers"}
SCORED_DATA = {"questions_hash": "scored questions", "answers_hash": "scored answers"}


class DataHashes(BaseModel):
    """Hashes of a profile's questions and answers, which are the same from any copy of them."""

    training_hash: str | None = None
    training_answers_hash: str | None = None
    questions_hash: str | None = None
    answers_hash: str | None = None


class Divergence(NamedTuple):
    """What is known to differ between two runs, their seeds apart."""

    parameters: Differences
    training_data: Differences  # hashes, under the names in `TRAINING_DATA`
    scored_data: Differences
    code: list[str]

    def beyond_rounding(self) -> "Divergence":
        """Without the settings that matter no more than the choice of machine does."""
        rounding = keys_that_change(Changes.ROUNDING)
        kept = {key: pair for key, pair in self.parameters.items() if key not in rounding}
        return self._replace(parameters=kept)


class Provenance(DataHashes, Commit):
    """What made a run. A field that is None is unknown: neither equal to another nor different."""

    model_config = ConfigDict(frozen=True)

    parameters: Parameters
    seed: int
    code: Digests | None = None  # of training
    preparation_code: Digests | None = None  # of tokens, numbers, labels, vectors and caches
    # Of the files that training read. Two machines round those differently, so this decides
    # whether a model or a checkpoint is current, and never whether two records are comparable.
    inputs: dict[str, str] | None = None

    @cached_property
    def deciding(self) -> dict[str, object]:
        """The parameters that can change its result, by dotted key."""
        return as_read(self.parameters).deciding()

    def training_id(self) -> str:
        """Equal for two runs exactly when one may go on from the other's checkpoint."""
        return digest([self.deciding, self.seed, self.inputs, self.code])[:16]

    def against(self, later: "Provenance") -> Divergence:
        def hashes(names: dict[str, str]) -> Differences:
            pairs = {name: (getattr(self, key), getattr(later, key)) for key, name in names.items()}
            return {name: (a, b) for name, (a, b) in pairs.items() if a and b and a != b}

        return Divergence(
            differences(self.deciding, later.deciding),
            hashes(TRAINING_DATA),
            hashes(SCORED_DATA),
            edited_files(self.all_code(), later.all_code()),
        )

    def all_code(self) -> Digests:
        return (self.code or {}) | (self.preparation_code or {})
