"""All that made a run, and how that differs from what made another."""

from functools import cached_property
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict

from pipeline.config import starts
from pipeline.config.parameters import (
    Differences,
    Parameters,
    describe_change,
    differences,
    keys_that_change,
)
from pipeline.config.parts import as_read
from pipeline.core.schema import Changes
from pipeline.core.storage import digest
from pipeline.embeddings.weights import Weights, pinned_commit
from pipeline.identity.code import Digests, edited_files
from pipeline.identity.commit import Commit

TRAINING_DATA = {"training_hash": "training questions", "training_answers_hash": "training answers"}
SCORED_DATA = {"questions_hash": "scored questions", "answers_hash": "scored answers"}
CHECKPOINT_KEYS = ("vectors.from", "encoder", "network.pretrained")
WEIGHT_KEYS = (*CHECKPOINT_KEYS, starts.KEY)  # all that name weights, which count by their version
CODE_UNKNOWN = "code unknown"


def identifying(parameters: Parameters) -> dict[str, Any]:
    """The values that a run's id is made from. A new setting joins them only once it is used."""
    read = as_read(parameters)
    unused = read.unused_new_settings()
    return {key: value for key, value in read.deciding().items() if key not in unused}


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
    weights: Differences  # versions, under the name of the checkpoint
    code: list[str]

    def beyond_rounding(self) -> "Divergence":
        """Without the settings that matter no more than the choice of machine does."""
        rounding = keys_that_change(Changes.ROUNDING)
        kept = {key: pair for key, pair in self.parameters.items() if key not in rounding}
        return self._replace(parameters=kept)

    def names(self) -> list[str]:
        """What differs, for a sentence."""
        things = [*self.training_data, *self.scored_data, *self.weights]
        if self.code:
            more = f" and {len(self.code) - 3} more" if len(self.code) > 4 else ""
            things.append(f"code ({', '.join(self.code[:3] if more else self.code)}{more})")
        return [*self.parameters, *(f"the {thing}" for thing in things)]

    def causes(self) -> list[str]:
        """How each thing differs, for a plan."""
        causes = [f"{key} {describe_change(*pair)}" for key, pair in self.parameters.items()]
        causes += [f"other {n}" for n in (*self.training_data, *self.scored_data, *self.weights)]
        return [*causes, f"code: {', '.join(self.code)}"] if self.code else causes


class Provenance(DataHashes, Commit):
    """What made a run. A field that is None is unknown: neither equal to another nor different."""

    model_config = ConfigDict(frozen=True)

    parameters: Parameters
    seed: int
    code: Digests | None = None  # of training
    preparation_code: Digests | None = None  # of tokens, numbers, labels, vectors and caches
    weights: dict[str, Weights] | None = None  # by the parameter that names them
    # Of the files that training read. Two machines round those differently, so this decides
    # whether a model or a checkpoint is current, and never whether two records are comparable.
    inputs: dict[str, str] | None = None

    @cached_property
    def deciding(self) -> dict[str, Any]:
        """The parameters that can change its result, by dotted key."""
        return as_read(self.parameters).deciding()

    def training_id(self) -> str:
        """Equal for two runs exactly when one may go on from the other's checkpoint."""
        made_from = [identifying(self.parameters), self.seed, self.inputs, self.code]
        # No input holds a fine-tuned encoder's weights, and its name may not fix them.
        pretrained = self.parameters.network.pretrained
        if pretrained and not pinned_commit(pretrained):
            made_from.append(self.weights_under("network.pretrained").version)
        if self.parameters.training.start_from:
            made_from.append(self.weights_under(starts.KEY).version)
        return digest(made_from)[:16]

    def weights_under(self, key: str) -> Weights:
        """Those of one of `WEIGHT_KEYS`, as recorded or else as its name fixes them."""
        recorded = (self.weights or {}).get(key)
        return recorded or Weights(revision=pinned_commit(self.deciding.get(key) or ""))

    def against(self, later: "Provenance") -> Divergence:
        def hashes(names: dict[str, str]) -> Differences:
            pairs = {name: (getattr(self, key), getattr(later, key)) for key, name in names.items()}
            return {name: (a, b) for name, (a, b) in pairs.items() if a and b and a != b}

        parameters, weights = differences(self.deciding, later.deciding), {}
        for key in WEIGHT_KEYS:
            before, after = self.weights_under(key), later.weights_under(key)
            if (same := before.same_as(after)) is False and key not in parameters:
                weights[f"weights of {self.deciding[key]}"] = before.version, after.version
            elif same:  # perhaps under another name
                parameters.pop(key, None)
        code = edited_files(self.all_code(), later.all_code())
        return Divergence(parameters, hashes(TRAINING_DATA), hashes(SCORED_DATA), weights, code)

    def all_code(self) -> Digests:
        return (self.code or {}) | (self.preparation_code or {})
