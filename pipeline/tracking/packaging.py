"""Logs a trained model as an MLflow model that carries its own code."""

import json
import platform
import shutil
import tempfile
from pathlib import Path
from typing import Any

from pipeline.core.layout import CODE_ROOT
from pipeline.identity.provenance import Provenance
from pipeline.inference.carried_code import copy_code, requirements_of

_ENTRY = Path("pipeline/tracking/served_model.py")


def holds_run(folder: Path, run_id: str) -> bool:
    """A model trained again but not yet evaluated is newer than the record beside it."""
    path = folder / "model.json"
    return path.exists() and json.loads(path.read_bytes())["run_id"] == run_id


def log_model(client: Any, run: Any, folder: Path, made_by: Provenance) -> str:
    """Returns the model's URI. It is code and safetensors, so loading it unpickles nothing."""
    from mlflow.entities import LoggedModelOutput

    with tempfile.TemporaryDirectory() as scratch:
        package = Path(scratch)
        network = made_by.parameters.network
        code = copy_code("pipeline.tracking.served_model", network, package / "code")
        shutil.copyfile(CODE_ROOT / _ENTRY, package / _ENTRY.name)
        _write_environment(package, requirements_of(code))
        name = f"{run.data.params['model']}_{made_by.seed}"
        model = client.create_logged_model(
            run.info.experiment_id, name, run.info.run_id, params=run.data.params
        )
        _manifest(model).save(package / "MLmodel")
        client.log_model_artifacts(model.model_id, scratch)
    # Straight from the workspace, since the weights may be large.
    _artifacts_of(client, model).log_artifacts(str(folder), "artifacts/model")
    client.finalize_logged_model(model.model_id, "READY")
    client.log_outputs(run.info.run_id, [LoggedModelOutput(model.model_id, step=0)])
    return model.model_uri


def _artifacts_of(client: Any, model: Any) -> Any:
    from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

    return get_artifact_repository(model.artifact_location, tracking_uri=client.tracking_uri)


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
        code="code",
        artifacts={"model": {"path": "artifacts/model", "uri": "artifacts/model"}},
        conda_env="conda.yaml",
        python_env="python_env.yaml",
    )
    return manifest


def _write_environment(package: Path, requirements: list[str]) -> None:
    """In each of the forms that `mlflow models serve --env-manager` reads. JSON is valid YAML."""
    python = platform.python_version()
    virtual = {
        "python": python,
        "build_dependencies": ["pip", "setuptools", "wheel"],
        "dependencies": ["-r requirements.txt"],
    }
    conda = {
        "name": "mlflow-env",
        "channels": ["conda-forge"],
        "dependencies": [f"python={python}", "pip", {"pip": requirements}],
    }
    (package / "requirements.txt").write_text("\n".join(requirements) + "\n")
    (package / "python_env.yaml").write_text(json.dumps(virtual, indent=1))
    (package / "conda.yaml").write_text(json.dumps(conda, indent=1))
