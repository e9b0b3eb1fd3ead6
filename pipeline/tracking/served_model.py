"""The file that MLflow runs to load a logged model."""

import json
from pathlib import Path
from typing import Any

import mlflow
import pandas as pd

from pipeline.core.errors import UserError
from pipeline.inference.predictor import Predictor

_COLUMNS = ["answer", "head", "marks", "truncated", "probability"]


def _as_cell(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, list) else value


def _check_types(texts: pd.DataFrame) -> None:
    """MLflow lets any value of JSON into a column of strings."""
    for column, values in texts.items():
        for row, value in enumerate(values, start=1):
            if not isinstance(value, str):
                raise UserError(f"the {column} of row {row} should be text, and is {value!r:.40}")


class ServedModel(mlflow.pyfunc.PythonModel):
    def load_context(self, context: Any) -> None:
        """Does all slow loading now: MLflow's server waits for this, but ends a slow request."""
        self.predictor = Predictor(Path(context.artifacts["model"]))
        self.predictor.explain([("", "")])  # loads spaCy

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        texts = model_input[["passage", "question"]]
        try:
            _check_types(texts)
            explained = self.predictor.explain(texts.itertuples(index=False))
        except UserError as error:
            raise mlflow.MlflowException.invalid_parameter_value(str(error)) from None
        rows = [[_as_cell(found[column]) for column in _COLUMNS] for found in explained]
        # As objects, or a missing probability would be sent as NaN, which is not JSON.
        return pd.DataFrame(rows, columns=_COLUMNS, dtype=object).astype({"truncated": bool})


mlflow.models.set_model(ServedModel())
