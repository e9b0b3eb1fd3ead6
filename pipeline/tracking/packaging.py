"""Logs a trained model as an MLflow model that carries its own code."""

import json
import platform
import shutil
import sys
import tempfile
from importlib.metadata import packages_distributions, version
from pathlib import Path
from typing import Any

from pipeline.config.parts import parts_of
from pipeline.core.layout import CODE_ROOT
from pipeline.core.modules import module_file, package_of
from pipeline.identity.code import Code
from pipeline.identity.provenance import Provenance
from pipeline.identity.source import read_source

_ENTRY = Path("pipeline/tracking/served_model.py")
# Transformers imports these by itself, for the tokenizers of some encoders.
_IMPORTED_FOR_US = ("google", "sentencepiece", "tokenizers")


def holds_run(folder: Path, run_id: str) -> bool:
    """A model trained again but not yet evaluated is newer than the record beside it."""
    path = folder / "model.json"
    return path.exists() and json.loads(path.read_bytes())["run_id"] == run_id


def log_model(client: Any, run: Any, folder: Path, made_by: Provenance) -> str:
    """Returns the model's URI. It is code and safetensors, so loading it unpickles nothing."""
    from mlflow.entities import LoggedModelOutput

    parts = (part.module for part in parts_of(made_by.parameters.network))
    code = Code().files_to_run("pipeline.tracking.served_model", *parts)
    with tempfile.TemporaryDirectory() as scratch:
        package = Path(scratch)
        for file in code:
            (package / "code" / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(CODE_ROOT / file, package / "code" / file)
        shutil.copyfile(CODE_ROOT / _ENTRY, package / _ENTRY.name)
        _write_environment(package, _requirements(code))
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


def _requirements(code: list[Path]) -> list[str]:
    """The installed distributions that these files import, each at its installed version."""
    imported = set(_IMPORTED_FOR_US)
    for file in (file for file in code if file.suffix == ".py"):
        modules = read_source((CODE_ROOT / file).read_bytes(), package_of(file)).imports
        imported |= {module.partition(".")[0] for module in modules}
    providers = packages_distributions()
    names = {
        distribution
        for package in imported - sys.stdlib_module_names
        if not module_file(package, CODE_ROOT)
        for distribution in providers.get(package, ())
    }
    # A local version, as in 2.13.0+cpu, is not on PyPI.
    return sorted(f"{name}=={version(name).partition('+')[0]}" for name in names)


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
