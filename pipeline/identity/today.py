"""The one test of whether a run is current: is it what the workspace would make today?

`plan`, `run`, `predict`, the report, `compare` and MLflow all ask here. A run is known by its
provenance, and never by its name or its folder:

    today = Today(params)
    today.stale_in(record, parameters)     # such as ["training.l2"], and empty if it is current
    today.why_retrain(model, parameters)   # the same for a trained model
"""

import json
from functools import cache, cached_property
from typing import Any

from pipeline.config import starts
from pipeline.config.further_sets import read_set, refuse_trained_sets
from pipeline.config.parameters import Parameters, keys_that_change
from pipeline.config.params_file import ParamsFile
from pipeline.config.resolution import resolve_listed
from pipeline.core.errors import UserError
from pipeline.core.layout import EXPORTED_MODEL, home
from pipeline.core.memo import remembered, remembered_digest
from pipeline.core.schema import Changes
from pipeline.core.storage import digest
from pipeline.data import sources
from pipeline.data.passage_list import passages_hash
from pipeline.data.splits import load_parts
from pipeline.data.summary import summarize_parts
from pipeline.embeddings.weights import Weights, weights_of
from pipeline.identity.code import Code, Digests, short_name
from pipeline.identity.kept import CODE_KINDS, Kept
from pipeline.identity.provenance import (
    CHECKPOINT_KEYS,
    CODE_UNKNOWN,
    DataHashes,
    Divergence,
    Provenance,
    identifying,
)

_NO_RUNS_DATA = "changed"  # in place of a hash that is unknown, but known to be no earlier run's
_ROUNDED_INPUTS = ("vectors", "cache")  # the same code and weights may give them other last digits


class Today:
    """The workspace as it is when first asked. Make a new one after an edit.

    With `fetch`, a Hub branch that this machine has never seen is looked up.
    """

    def __init__(self, params: ParamsFile, fetch: bool = False) -> None:
        self.params, self.code, self.kept = params, Code(), Kept.load()
        self.weights_of = cache(lambda checkpoint: weights_of(checkpoint, fetch))
        self._hashes_on = cache(self._find_hashes)
        self._provenances: dict[tuple[str, str | None], Provenance] = {}

    @cached_property
    def data_settings(self) -> dict[str, Any]:
        """All that the profile's questions are made from, with hashes in place of paths."""
        data = self.params.active.data
        files = {"source": sources.source_hash(data), "passages": passages_hash(data)}
        return data.model_dump(exclude={"sha256", "passages_hash"}, exclude_defaults=True) | files

    @cached_property
    def data_summary(self) -> dict[str, Any] | None:
        """The hashes and sizes of the profile's questions. None if they are not at hand."""
        data, receipt = self.params.active.data, self.params.layout.receipt("download")
        made_from = {"data": self.data_settings, "code": self.code.of_stage("download")}
        if receipt.exists() and self.params.layout.corpus_summary.exists():
            last = json.loads(receipt.read_bytes())
            if made_from == {"data": last["settings"].get("data"), "code": last["code"]}:
                return json.loads(self.params.layout.corpus_summary.read_bytes())
        path = sources.questions_path(data)
        if path and not path.exists():
            return None
        return remembered(made_from, lambda: summarize_parts(load_parts(data, path)))

    def check_sets(self) -> None:
        """Refuses a further set or a test file that is trained on, if the data is at hand."""
        profile, path = self.params.active, sources.questions_path(self.params.active.data)
        hashes = [sources.source_hash(own) for own in (profile.test, *profile.evaluate_on.values())]
        if any(hashes) and (not path or path.exists()):
            remembered(
                ["sets", hashes, self.data_settings, self.code.of_stage("download")],
                lambda: refuse_trained_sets(profile, load_parts(profile.data, path)["train"]),
            )

    def _profile_hashes(self) -> DataHashes:
        data = self.params.active.data
        if not (sources.questions_path(data) or self.params.layout.corpus_summary.exists()):
            return DataHashes()  # generated questions are known by their parameters
        if self.data_summary:
            return DataHashes(**self.data_summary)
        # Without the data, an edited list of passages still shows against its hash in params.yaml.
        is_edited = data.passages and data.passages_hash not in (None, passages_hash(data))
        return DataHashes(training_hash=_NO_RUNS_DATA if is_edited else None)

    def _set_hashes(self, name: str) -> dict[str, str | None]:
        settings = self.params.active.evaluate_on.get(name)
        path = sources.local_path(settings, home()) if settings else None
        if not (path and path.exists()):
            return {"questions_hash": None, "answers_hash": None}

        def read() -> dict[str, str]:
            corpus = read_set(name, path)
            return {"questions_hash": corpus.identity(), "answers_hash": corpus.answers_identity()}

        return remembered(
            ["set", sources.source_digest(path), self.code.of_stage("download")], read
        )

    def _find_hashes(self, on: str | None) -> DataHashes:
        try:
            return self._profile_hashes().model_copy(update=self._set_hashes(on) if on else {})
        except UserError:  # the data no longer reads, and every run's did
            return DataHashes(**{"questions_hash" if on else "training_hash": _NO_RUNS_DATA})

    def weights(self, parameters: Parameters) -> dict[str, Weights]:
        """Those behind each checkpoint that the parameters name, and those to start from."""
        values = parameters.deciding()
        named = {key: values[key] for key in CHECKPOINT_KEYS if values.get(key)}
        glove = Weights(sha256=sources.source_hash(self.params.active.vectors))
        found = {
            key: glove if (key, name) == ("vectors.from", "glove") else self.weights_of(name)
            for key, name in named.items()
        }
        if parameters.training.start_from:
            found[starts.KEY] = Weights(sha256=self._source_digest(parameters))
        return found

    def _source_digest(self, parameters: Parameters) -> str | None:
        """An export is known by its weights. A model is known by what makes it, so that this holds
        before it is trained, and in a clone that has only records."""
        if export := starts.source_export(parameters):
            weights = export / EXPORTED_MODEL / "weights.safetensors"
            return remembered_digest(weights) if weights.is_file() else None
        name = str(parameters.training.start_from)
        source = resolve_listed(self.params, name, self.params.profile).parameters
        # With the same `numbers`, the model's own inputs are the source's, and stand for them.
        kinds = ["code"] if source.numbers == parameters.numbers else CODE_KINDS
        values = identifying(source) | {k: own.version for k, own in self.weights(source).items()}
        for key in keys_that_change(Changes.ROUNDING):
            del values[key]
        return digest([values, [self.code_for(source, kind) for kind in kinds]])

    def provenance(self, parameters: Parameters, on: str | None = None) -> Provenance:
        """Of a run that started now, with any seed. `on` is a further set that it is scored on."""
        key = parameters.model_dump_json(), on
        if key not in self._provenances:
            self._provenances[key] = Provenance(
                parameters=parameters,
                seed=0,
                code=self.code.of_training(parameters),
                preparation_code=self.code.of_preparation(parameters),
                weights=self.weights(parameters),
                **self._hashes_on(on).model_dump(),
            )
        return self._provenances[key]

    def code_for(self, parameters: Parameters, kind: str) -> Digests:
        """Today's code as a model's stages see it, which a kept edit leaves as it was."""
        code_of = self.code.of_training if kind == "code" else self.code.of_preparation
        return self.kept.earliest(parameters, kind, code_of(parameters))

    def code_of(self, made: Provenance) -> dict[str, Digests]:
        """The code that a run stands for, after the edits that were kept for it."""
        if not made.all_code():
            return {}
        return self.kept.brought_forward(made, self.provenance(made.parameters))

    def _against(self, made: Provenance, today: Provenance) -> Divergence:
        code = self.kept.brought_forward(made, today)
        found = made.model_copy(update=code).against(today)
        if found.parameters or found.code:
            return found
        # One model needs the same files, so here a file that has come or gone counts too.
        files = (path for kind, then in code.items() for path in then.keys() ^ getattr(today, kind))
        return found._replace(code=sorted(map(short_name, files)))

    def changes_since(
        self, record: Provenance, parameters: Parameters, on: str | None = None
    ) -> Divergence:
        """What makes a record stale, for a model that has these parameters today."""
        return self._against(record, self.provenance(parameters, on)).beyond_rounding()

    def stale_in(
        self, record: Provenance, parameters: Parameters | None, on: str | None = None
    ) -> list[str]:
        """Those changes by name. A system trained elsewhere has no parameters, and only data."""
        if parameters:
            return self.changes_since(record, parameters, on).names()
        hashes = self._hashes_on(on).model_dump()
        return record.against(Provenance(parameters=record.parameters, seed=0, **hashes)).names()

    def why_retrain(
        self, trained: Provenance, parameters: Parameters, inputs: dict[str, str] | None = None
    ) -> list[str]:
        """Why a trained model cannot serve for these parameters and inputs.

        An edit of the code that prepares the inputs counts only through `inputs`, so it is no
        reason where those are not given.
        """
        if trained.code is None:
            return [CODE_UNKNOWN]
        training_alone = trained.model_copy(update={"preparation_code": None})
        if causes := self._against(training_alone, self.provenance(parameters)).causes():
            return causes
        changed = [n for n, own in (inputs or {}).items() if own != (trained.inputs or {}).get(n)]
        if self.prepares_alike(trained):
            changed = [name for name in changed if name not in _ROUNDED_INPUTS]
        return [f"data: {', '.join(changed)}"] if changed else []

    def prepares_alike(self, trained: Provenance) -> bool:
        """Whether the model's inputs are known to have come from today's code and weights."""
        today = self.provenance(trained.parameters)
        frozen = (today.weights or {}).keys() - {"network.pretrained", starts.KEY}
        same_weights = all(trained.weights_under(k).same_as(today.weights_under(k)) for k in frozen)
        same_code = self.code_of(trained).get("preparation_code") == today.preparation_code
        return same_weights and same_code
