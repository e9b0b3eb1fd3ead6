"""A trained model that answers questions it has never seen."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pipeline.core.errors import warn
from pipeline.data import limits
from pipeline.data.labels import examples_of
from pipeline.data.questions import Corpus, Question
from pipeline.data.settings import NumberSettings
from pipeline.embeddings.encoder import FrozenEncoder
from pipeline.inference.probability import predict_with_probabilities
from pipeline.inference.saved_model import load_model
from pipeline.model.interface import Constant, Mark, QuestionSet
from pipeline.model.network import Prediction
from pipeline.training.answering import predict_all
from pipeline.training.batches import Batches
from pipeline.training.hardware import prepare_device

ENCODER_COPY = "encoder"  # in an exported model's folder, which then needs no download
_QUESTIONS_AT_ONCE = 4_096  # bounds the memory that the encoder's output takes


class Predictor:
    """Opens a saved model's folder, and its frozen encoder if it has one."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.model = load_model(folder, prepare_device())
        self.parameters = self.model.config.parameters
        self._numbers = NumberSettings(**self.parameters.numbers)
        copy = folder / ENCODER_COPY
        checkpoint = str(copy) if copy.exists() else self.model.config.checkpoint("encoder")
        self.encoder = FrozenEncoder(checkpoint) if checkpoint else None

    def explain(self, texts: Iterable[tuple[str, str]]) -> list[dict[str, Any]]:
        """For each passage and question, its `working`, `truncated` and `probability`.

        Later releases call this on an exported model's copy of the code, so keys are only added.
        """
        questions = [typed_question(passage, question) for passage, question in texts]
        explained = []
        for batches, truncated in self._prepare(questions):
            found = predict_with_probabilities(self.model.network, batches, self._numbers)
            for example, cut, (prediction, probability) in zip(
                batches.examples, truncated, found, strict=True
            ):
                further = {"truncated": cut, "probability": probability}
                explained.append(working(example.question, prediction) | further)
        return explained

    def answer(self, questions: Sequence[Question]) -> list[Prediction]:
        """In the order given. For scoring, which needs no probabilities."""
        chunks = (predict_all(self.model.network, own) for own, _ in self._prepare(questions))
        return [prediction for chunk in chunks for prediction in chunk]

    def _prepare(self, questions: Sequence[Question]) -> Iterator[tuple[Batches, list[bool]]]:
        """The questions in chunks, and for each question whether it or its passage is past the
        model's limit. Warns at the end if any is."""
        truncated: list[bool] = []
        passage_limit, question_limit = read_limits = self.parameters.limits.of("dev")
        for start in range(0, len(questions), _QUESTIONS_AT_ONCE):
            corpus = Corpus(list(questions[start : start + _QUESTIONS_AT_ONCE]))
            examples = examples_of(corpus, self._numbers)
            pieces = self.encoder.encode(corpus.texts) if self.encoder else None
            question_set = QuestionSet(examples, self.model.vectors, pieces)
            long_passage = examples.tokens.lengths[corpus.passage_of] > passage_limit
            long_question = examples.tokens.lengths[corpus.query_of] > question_limit
            truncated += (long_passage | long_question).tolist()
            yield Batches(question_set, self.model.network, read_limits), truncated[start:]
        if any(truncated):
            which = f"{sum(truncated):,} of {len(truncated):,} answers rest"
            warn(
                f"{which if len(truncated) > 1 else 'the answer rests'} on only the beginning of "
                f"a text: this model's limit is {passage_limit:,} tokens of a passage and "
                f"{question_limit:,} of a question"
            )


def typed_question(passage: str, question: str) -> Question:
    """A question that came from no file, checked against the same limits."""
    limits.check_passage(passage, "the passage")
    limits.check_text(question, "the question")
    return Question("", "", passage, question.strip())


def leaderboard(questions: Sequence[Question], predictions: list[Prediction]) -> dict[str, Any]:
    """Each query id's answer. Where an id repeats, its first question's answer stands."""
    answers: dict[str, Any] = {}
    for question, prediction in zip(questions, predictions, strict=True):
        answers.setdefault(question.query_id, working(question, prediction)["answer"])
    return answers


def working(question: Question, prediction: Prediction) -> dict[str, Any]:
    """The answer, the head that gave it, and the span or signed numbers that it rests on."""
    spans, marks = prediction.answer
    return {
        "answer": spans[0] if len(spans) == 1 else spans,
        "head": prediction.head,
        "marks": [_shown(question, mark) for mark in marks],
    }


def _shown(question: Question, mark: Mark | Constant) -> dict[str, Any]:
    if isinstance(mark, Constant):
        return {"role": mark.role, "in": "constants", "start": 0, "end": 0, "text": mark.value}
    role, side, start, end = mark
    text = question.passage if side == "passage" else question.text
    return {"role": role, "in": side, "start": start, "end": end, "text": text[start:end]}
