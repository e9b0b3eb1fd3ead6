"""The file that MLflow runs to load a logged model."""

import json
from pathlib import Path
from typing import Any

import mlflow
import pandas as pd

from pipeline.core.errors import UserError
from pipeline.inference.predictor import Predictor


class ServedModel(mlflow.pyfunc.PythonModel):
    def load_context(self, context: Any) -> None:
        """Does all slow loading now: MLflow's server waits for this, but ends a slow request."""
        self.predictor = Predictor(Path(context.artifacts["model"]))
        self.predictor.explain([("", "")])  # loads spaCy

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        rows = model_input[["passage", "question"]].fillna("").itertuples(index=False)
        try:
            explained = self.predictor.explain(rows)
        except UserError as error:
            raise mlflow.MlflowException.invalid_parameter_value(str(error)) from None
        answers = pd.DataFrame(explained, columns=["answer", "head", "marks", "truncated"])
        return answers.map(lambda value: json.dumps(value) if isinstance(value, list) else value)


mlflow.models.set_model(ServedModel())
