"""Logs a trained model to MLflow: the folder that `export` writes, and MLflow's own files."""

import json
import os
import platform
import shutil
import tempfile
from pathlib import Path
from typing import Any

from pipeline.core.layout import CODE_ROOT
from pipeline.identity.provenance import Provenance
from pipeline.inference.exported import CODE, MODEL, REQUIREMENTS, pack_model

_ENTRY = Path("pipeline/tracking/served_model.py")
_ENTRY_MODULE = ".".join(_ENTRY.with_suffix("").parts)


def holds_run(folder: Path, run_id: str) -> bool:
    """Whether the saved model is this run's. One that was just retrained is not its record's."""
    path = folder / "model.json"
    return path.exists() and json.loads(path.read_bytes())["run_id"] == run_id


def log_model(client: Any, run: Any, folder: Path, made_by: Provenance) -> str:
    """Logs a saved model, and returns its URI. It is code and safetensors, with no pickle."""
    from mlflow.entities import LoggedModelOutput

    with tempfile.TemporaryDirectory() as scratch:
        package = Path(scratch)
        # Links, since the weights may be large and MLflow copies them anyway.
        pack_model(folder, made_by.parameters.network, package, _ENTRY_MODULE, copy=os.symlink)
        shutil.copyfile(CODE_ROOT / _ENTRY, package / _ENTRY.name)
        _write_environment(package)
        name = f"{run.data.params['model']}_{made_by.seed}"
        model = client.create_logged_model(
            run.info.experiment_id, name, run.info.run_id, params=run.data.params
        )
        try:
            _manifest(model).save(package / "MLmodel")
            client.log_model_artifacts(model.model_id, scratch)
            client.finalize_logged_model(model.model_id, "READY")
        finally:
            _delete_unfinished(client, model)
    client.log_outputs(run.info.run_id, [LoggedModelOutput(model.model_id, step=0)])
    return model.model_uri


def _delete_unfinished(client: Any, model: Any) -> None:
    """Deletes this model if its upload failed, and any that a kill or an outage left before it."""
    condition = f"source_run_id = '{model.source_run_id}' AND name = '{model.name}'"
    for attempt in client.search_logged_models([model.experiment_id], condition):
        if attempt.status != "READY":
            client.delete_logged_model(attempt.model_id)


def _manifest(model: Any) -> Any:
    """The file `MLmodel`, as `mlflow.pyfunc.save_model` writes it. That function is slower,
    because it reads every installed package's metadata anew for each requirement."""
    import mlflow
    from mlflow.types import ColSpec, Schema

    signature = mlflow.models.ModelSignature(
        inputs=Schema([ColSpec("string", name) for name in ("passage", "question")]),
        outputs=Schema(
            [
                *(ColSpec("string", name) for name in ("answer", "head", "marks")),
                ColSpec("boolean", "truncated"),
                ColSpec("double", "probability", required=False),
            ]
        ),
    )
    manifest = mlflow.models.Model(
        run_id=model.source_run_id,
        model_id=model.model_id,
        model_uuid=model.model_id,
        signature=signature,
    )
    mlflow.pyfunc.add_to_model(
        manifest,
        loader_module="mlflow.pyfunc.loaders.code_model",
        model_code_path=_ENTRY.name,
        code=CODE,
        artifacts={"model": {"path": MODEL, "uri": MODEL}},
        conda_env="conda.yaml",
        python_env="python_env.yaml",
    )
    return manifest


def _write_environment(package: Path) -> None:
    """The requirements as `mlflow models serve --env-manager` reads them. JSON is valid YAML."""
    requirements = (package / REQUIREMENTS).read_text().split()
    python = platform.python_version()
    virtual = {
        "python": python,
        "build_dependencies": ["pip", "setuptools", "wheel"],
        "dependencies": [f"-r {REQUIREMENTS}"],
    }
    conda = {
        "name": "mlflow-env",
        "channels": ["conda-forge"],
        "dependencies": [f"python={python}", "pip", {"pip": requirements}],
    }
    (package / "python_env.yaml").write_text(json.dumps(virtual, indent=1))
    (package / "conda.yaml").write_text(json.dumps(conda, indent=1))
