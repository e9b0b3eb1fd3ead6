"""Lets plain DVC see the files that dvc.yaml cannot name: a user's data, encoders and helpers.

A workspace that has any gets the generated stage `watch`, which always runs and takes their hashes.
Its output lies in stages/, on which `code` and `resolve` depend. Naming the files as dependencies
would stop DVC in each clone that has the pulled outputs and not the files.
"""

from pathlib import Path

from pipeline.config import starts
from pipeline.config.catalogue import Catalogue
from pipeline.core.storage import write_json
from pipeline.data.passage_list import passages_hash
from pipeline.data.sources import source_hash
from pipeline.embeddings.weights import pinned_commit
from pipeline.identity.provenance import CHECKPOINT_KEYS
from pipeline.identity.today import Today
from pipeline.orchestration.stage_files import generated_text, write_generated

WATCH_FILE = Path("watch", "dvc.yaml")
WATCHED = Path("stages", ".watched.json")
_STAGE = {
    "wdir": "..",
    "cmd": "python -m stages.watch",
    "always_changed": True,
    "outs": [{WATCHED.as_posix(): {"cache": False, "persist": True}}],
}


def own_versions(today: Today, catalogue: Catalogue) -> dict[str, str | None]:
    """Of each file and checkpoint that can change with no edit of pipeline/ or params.yaml."""
    profile = today.params.active
    sources = [profile.data, profile.vectors, profile.test, *profile.evaluate_on.values()]
    versions = {own.source: source_hash(own) for own in sources if own.source}
    if profile.data.passages:
        versions[profile.data.passages] = passages_hash(profile.data)
    for parameters in (model.parameters for model in catalogue.valid_models()):
        if starts.source_export(parameters):
            source = today.weights(parameters)[starts.KEY]
            versions[str(parameters.training.start_from)] = source.version
        for name in map(parameters.deciding().get, CHECKPOINT_KEYS):
            if name and name != "glove" and not pinned_commit(name):
                versions[name] = today.weights_of(name).version
    code = {
        path: own for files in today.code.digest_files().values() for path, own in files.items()
    }
    return versions | {
        p: own for p, own in code.items() if not p.startswith(("pipeline/", "stages/"))
    }


def take_hashes(today: Today, catalogue: Catalogue) -> None:
    write_json(WATCHED, own_versions(today, catalogue))


def update_watch_file(today: Today, catalogue: Catalogue) -> bool:
    """Writes or removes the stage, and says whether the workspace has it."""
    is_needed = bool(own_versions(today, catalogue))
    text = generated_text("to watch your own files. Commit it.", {"stages": {"watch": _STAGE}})
    write_generated(WATCH_FILE, text if is_needed else None)
    if not is_needed:
        WATCHED.unlink(missing_ok=True)
    return is_needed
