"""A question and its passage as one sequence of word pieces, for a fine-tuned encoder."""

from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from pipeline.bodies.finetuned import hints
from pipeline.data.examples import Examples
from pipeline.embeddings.windows import windows

HINTS = hints.SHARED + hints.MAGNITUDE


class _Pieces(NamedTuple):
    """One text as word pieces."""

    ids: np.ndarray
    of_tokens: np.ndarray  # [tokens, (first, last)]
    magnitudes: np.ndarray  # [pieces, MAGNITUDE]


class _Sequence(NamedTuple):
    """What the encoder reads at once: a question and one window of its passage."""

    ids: np.ndarray
    types: np.ndarray
    hints: np.ndarray


def _padded(rows: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The rows in one array, and a mask that is true where they are real."""
    lengths = np.array([len(row) for row in rows])
    real = np.arange(lengths.max()) < lengths[:, None]
    values = np.zeros((*real.shape, *rows[0].shape[1:]), dtype=rows[0].dtype)
    values[real] = np.concatenate(rows)
    return values, real


class PairCollator:
    """Builds a batch's sequences, and says where in them each token is.

    A passage too long for the encoder is read in overlapping windows, each with the question.
    So limits are in tokens, as for any other body.
    """

    def __init__(
        self, examples: Examples, limits: tuple[int, int], tokenizer: Tokenizer, positions: int
    ) -> None:
        self.examples, self.tokenizer, self.stems = examples, tokenizer, hints.stems(tokenizer)
        # One encoded pair shows which special pieces stand before, between and after two texts.
        probe = tokenizer.encode("a", "a")
        first, second = probe.sequence_ids.index(0), probe.sequence_ids.index(1)
        ids, special = np.array(probe.ids), np.array([text is None for text in probe.sequence_ids])
        self.prefix, self.middle, self.suffix = (
            ids[part][special[part]] for part in np.split(np.arange(len(ids)), [first, second])
        )
        self.passage_type = probe.type_ids[second]
        self.room = positions - int(special.sum())  # for the question and the passage together
        corpus = examples.corpus
        self.passages = {t: self._passage(t, limits[0]) for t in set(corpus.passage_of.tolist())}
        self.questions = {t: self._question(t, limits[1]) for t in set(corpus.query_of.tolist())}

    def _cut(self, text: int, limit: int) -> tuple[np.ndarray, np.ndarray]:
        """The pieces' ids, at least one, and their offsets."""
        end = self.examples.tokens.offsets_of(text)[:limit][-1, 1]
        kept = self.examples.corpus.texts[text][:end]
        encoding = self.tokenizer.encode(kept, add_special_tokens=False)
        return np.array(encoding.ids or [0]), np.array(encoding.offsets or [(0, 0)])

    def _question(self, text: int, limit: int) -> _Pieces:
        ids, offsets = (part[: self.room // 2] for part in self._cut(text, limit))
        of_tokens = _covering(offsets, self.examples.tokens.offsets_of(text)[:limit])
        return _Pieces(ids, of_tokens, np.zeros((1, hints.MAGNITUDE), dtype=np.float32))

    def _passage(self, text: int, limit: int) -> _Pieces:
        ids, offsets = self._cut(text, limit)
        numbers = [number for number in self.examples.numbers[text] if number.token < limit]
        magnitudes = np.zeros((len(ids), hints.MAGNITUDE), dtype=np.float32)
        places = _covering(offsets, np.array([(n.start, n.end) for n in numbers]).reshape(-1, 2))
        found = hints.magnitudes(self.examples.corpus.texts[text], numbers)
        for (first, last), own in zip(places, found, strict=True):
            magnitudes[first : last + 1] = own
        of_tokens = _covering(offsets, self.examples.tokens.offsets_of(text)[:limit])
        return _Pieces(ids, of_tokens, magnitudes)

    def _hints(self, own: _Pieces, other: _Pieces) -> np.ndarray:
        shared = hints.shared(self.stems[own.ids], self.stems[other.ids])
        return np.hstack([shared, np.broadcast_to(own.magnitudes, (len(shared), hints.MAGNITUDE))])

    def _join(self, question: _Pieces, passage: _Pieces) -> tuple[list[_Sequence], np.ndarray]:
        """The sequences, and for each piece of the passage its (sequence, position)."""
        lead = np.concatenate([self.prefix, question.ids, self.middle])
        question_hints = self._hints(question, passage)
        passage_hints = self._hints(passage, question)
        sequences: list[_Sequence] = []
        places = np.zeros((len(passage.ids), 2), dtype=np.int64)
        for start, stop, low, high in windows(len(passage.ids), self.room - len(question.ids)):
            ids = np.concatenate([lead, passage.ids[start:stop], self.suffix])
            own = np.zeros((len(ids), HINTS), dtype=np.float32)
            own[len(self.prefix) :][: len(question_hints)] = question_hints
            own[len(lead) :][: stop - start] = passage_hints[start:stop]
            places[low:high, 0] = len(sequences)
            places[low:high, 1] = len(lead) + np.arange(low, high) - start
            types = (np.arange(len(ids)) >= len(lead)) * self.passage_type
            sequences.append(_Sequence(ids, types, own))
        return sequences, places

    def __call__(self, rows: np.ndarray, share_passages: bool) -> dict[str, np.ndarray]:
        corpus = self.examples.corpus
        sequences: list[_Sequence] = []
        places: dict[str, list[np.ndarray]] = {"passage": [], "question": []}
        for row in rows:
            question = self.questions[corpus.query_of[row]]
            passage = self.passages[corpus.passage_of[row]]
            own, of_pieces = self._join(question, passage)
            positions = len(self.prefix) + question.of_tokens
            places["question"].append(np.stack(np.broadcast_arrays(len(sequences), positions), -1))
            places["passage"].append(of_pieces[passage.of_tokens] + np.array([len(sequences), 0]))
            sequences += own
        inputs = {}
        for name, parts in zip(_Sequence._fields, zip(*sequences, strict=True), strict=True):
            inputs[name], inputs["piece_mask"] = _padded(list(parts))
        for side, own_places in places.items():
            pairs, inputs[f"{side}_mask"] = _padded(own_places)
            # [B, tokens, (first, last)], among the pieces of all sequences laid end to end
            inputs[f"{side}_pieces"] = pairs[..., 0] * inputs["ids"].shape[1] + pairs[..., 1]
        inputs["opening"] = np.array([own[0, 0, 0] for own in places["question"]])
        return inputs


def _covering(pieces: np.ndarray, stretches: np.ndarray) -> np.ndarray:
    """The first and last piece of each stretch of characters, or a neighbour where it has none."""
    last = (np.searchsorted(pieces[:, 0], stretches[:, 1]) - 1).clip(min=0)
    first = np.searchsorted(pieces[:, 1], stretches[:, 0], side="right")
    return np.stack([np.minimum(first, last), last], axis=1)
