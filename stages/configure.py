"""Resolves a model's parameters and fingerprints its inputs: all that its training depends on."""

from pipeline.config.resolution import model_entry, resolve
from pipeline.core.schema import validate
from pipeline.core.storage import manifest, write_json
from pipeline.identity.run_config import Input, RunConfig, code_fingerprint
from stages._stage import Stage, launch


def main(stage: Stage) -> None:
    layout, model = stage.layout, stage.item
    parameters = resolve(stage.params, model, layout.profile)
    entry = model_entry(stage.params, model)
    folders = {
        "corpus": layout.data("corpus"),
        "tokens": layout.data("tokens", parameters.numbers["tokens"]),
        "labels": layout.data("labels", entry.numbers),
        "vectors": layout.data("vectors"),
    }
    if parameters.encoder:
        folders["cache"] = layout.data("caches", entry.encoder)
    inputs = {
        name: Input(path=folder.as_posix(), fingerprint=manifest(folder)["fingerprint"])
        for name, folder in folders.items()
    }
    code = code_fingerprint(parameters.network)
    values = {"model": model, "parameters": parameters, "inputs": inputs, "code": code}
    config = validate(RunConfig, values | {"profile": layout.profile}, f"model {model!r}")
    write_json(layout.config(model), config.model_dump())


if __name__ == "__main__":
    launch(main)
