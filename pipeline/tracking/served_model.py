"""The file that MLflow runs to load a logged model."""

import json
from pathlib import Path
from typing import Any

import mlflow
import pandas as pd

from pipeline.core.errors import UserError
from pipeline.inference.predictor import Predictor, typed_question, working


class ServedModel(mlflow.pyfunc.PythonModel):
    def load_context(self, context: Any) -> None:
        """Does all slow loading now: MLflow's server waits for this, but ends a slow request.

        Logging a model does not call this, as long as it is given no input example.
        """
        self.predictor = Predictor(Path(context.artifacts["model"]))
        self.predictor.answer([typed_question("", "")])  # loads spaCy

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        rows = model_input[["passage", "question"]].fillna("").itertuples(index=False)
        try:
            questions = [typed_question(*row) for row in rows]
            predictions, truncated = self.predictor.answer_and_flag(questions)
        except UserError as error:
            raise mlflow.MlflowException.invalid_parameter_value(str(error)) from None
        answers = pd.DataFrame(
            map(working, questions, predictions), columns=["answer", "head", "marks"]
        )
        as_text = answers.map(lambda value: value if isinstance(value, str) else json.dumps(value))
        return as_text.assign(truncated=truncated)


mlflow.models.set_model(ServedModel())
