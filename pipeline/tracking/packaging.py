"""Logs a trained model as an MLflow model that carries its own code."""

import json
import os
import shutil
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parents[1]
_REQUIREMENTS = (
    "mlflow", "numpy", "pandas", "protobuf", "pyarrow", "pydantic", "rich", "ruamel.yaml",
    "safetensors", "sentencepiece", "spacy", "tokenizers", "torch", "transformers", "word2number",
)  # fmt: skip


def holds_run(folder: Path, run_id: str) -> bool:
    """A model trained again but not yet evaluated is newer than the record beside it."""
    path = folder / "model.json"
    return path.exists() and json.loads(path.read_bytes())["run_id"] == run_id


@contextmanager
def _environment_restored() -> Iterator[None]:
    """MLflow writes its URI to the environment, where it would pass for the user's own choice."""
    before = dict(os.environ)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def log_model(client: Any, run: Any, folder: Path) -> str:
    """Returns the model's URI. It is code and safetensors, so loading it unpickles nothing."""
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
    # An input example would make logging load the encoder, to try the example out.
    warnings.filterwarnings("ignore", message=".*An input example was not provided")
    with tempfile.TemporaryDirectory() as scratch, _environment_restored():
        mlflow.set_tracking_uri(client.tracking_uri)
        code = Path(scratch, "pipeline")
        shutil.copytree(_PACKAGE, code, ignore=shutil.ignore_patterns("__pycache__", "template"))
        return mlflow.models.Model.log(
            artifact_path=None,
            flavor=mlflow.pyfunc,
            name=run.info.run_name.replace("-", "_"),
            run_id=run.info.run_id,
            python_model=str(code / "tracking" / "served_model.py"),
            code_paths=[str(code)],
            artifacts={"model": str(folder)},
            signature=signature,
            pip_requirements=[f"{p}=={version(p).partition('+')[0]}" for p in _REQUIREMENTS],
        ).model_uri
