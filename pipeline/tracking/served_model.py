"""The file that MLflow runs to load a logged model."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import mlflow
import pandas as pd

from pipeline.core.errors import UserError
from pipeline.inference.predictor import Predictor, typed_question, working


class ServedModel(mlflow.pyfunc.PythonModel):
    def load_context(self, context: Any) -> None:
        self.folder = Path(context.artifacts["model"])

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.folder)

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        rows = model_input[["passage", "question"]].fillna("").itertuples(index=False)
        try:
            questions = [typed_question(*row) for row in rows]
            predictions = self.predictor.answer(questions)
        except UserError as error:
            raise mlflow.MlflowException.invalid_parameter_value(str(error)) from None
        answers = pd.DataFrame(
            map(working, questions, predictions), columns=["answer", "head", "marks"]
        )
        return answers.map(lambda value: value if isinstance(value, str) else json.dumps(value))


mlflow.models.set_model(ServedModel())
