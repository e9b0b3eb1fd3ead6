"""Word vectors, characters and cached encoder output: as arrays for a batch, and embedded."""

from collections import Counter

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pipeline.model.dropout import Dropout
from pipeline.model.interface import QuestionSet
from pipeline.model.layers import Highway, joined_linear
from pipeline.model.ragged import padded_places
from pipeline.model.settings import NetworkSettings

WINDOW = 5
_PADDING, _UNKNOWN, _RESERVED = 0, 1, 2


def common_characters(question_set: QuestionSet, limits: tuple[int, int], min_count: int) -> str:
    """As in AllenNLP, a passage's characters count once for each of its questions."""
    corpus, tokens = question_set.examples.corpus, question_set.examples.tokens
    uses = np.zeros(len(tokens.words), dtype=np.int64)
    for texts, limit in zip((corpus.passage_of, corpus.query_of), limits, strict=True):
        for text, times in zip(*np.unique(texts, return_counts=True), strict=True):
            np.add.at(
                uses, tokens.word_ids[tokens.first[text] : tokens.first[text + 1]][:limit], times
            )
    counts: Counter[str] = Counter()
    for word, times in zip(tokens.words, uses.tolist(), strict=True):
        for character in word:
            counts[character] += times
    return "".join(sorted(c for c, count in counts.items() if count >= min_count))


class WordCollator:
    def __init__(self, question_set: QuestionSet, limits: tuple[int, int], characters: str) -> None:
        self.corpus, self.tokens = question_set.examples.corpus, question_set.examples.tokens
        self.lengths, self.limits = self.tokens.lengths, limits
        self.vectors = question_set.vectors.look_up(self.tokens.words)
        self.pieces = question_set.pieces
        self.piece_of = self.pieces.last_pieces(self.tokens) if self.pieces else np.empty(0)
        code_of = {character: code for code, character in enumerate(characters, start=_RESERVED)}
        spellings = [
            [code_of.get(character, _UNKNOWN) for character in word]
            + [_PADDING] * (WINDOW - len(word))
            for word in self.tokens.words
        ]
        sizes = np.array([len(spelling) for spelling in spellings])
        self.windows = np.lib.stride_tricks.sliding_window_view(np.concatenate(spellings), WINDOW)
        self.first_window, self.window_counts = np.cumsum(sizes) - sizes, sizes - WINDOW + 1

    def __call__(self, rows: np.ndarray, share_passages: bool) -> dict[str, np.ndarray]:
        inputs = {}
        passages = self.corpus.passage_of[rows]
        if share_passages:
            passages, inputs["passage_of"] = np.unique(passages, return_inverse=True)
        texts = {"passage": passages, "question": self.corpus.query_of[rows]}
        word_ids = {}
        for (side, text), limit in zip(texts.items(), self.limits, strict=True):
            lengths = np.minimum(self.lengths[text], limit)
            places, inputs[f"{side}_mask"] = padded_places(self.tokens.first[text], lengths)
            word_ids[side] = self.tokens.word_ids[places]
            if self.pieces:
                inputs[f"{side}_context"] = np.asarray(self.pieces.vectors[self.piece_of[places]])
        # Each distinct word is spelt and looked up once.
        words = np.unique(np.concatenate([ids.ravel() for ids in word_ids.values()]))
        for side, ids in word_ids.items():
            inputs[f"{side}_words"] = np.searchsorted(words, ids)
        counts = self.window_counts[words]
        offsets = np.cumsum(counts) - counts
        windows = np.repeat(self.first_window[words] - offsets, counts) + np.arange(counts.sum())
        return inputs | {
            "word_vectors": self.vectors[words],
            "windows": self.windows[windows],
            "window_offsets": offsets,
        }


class WordEmbedder(nn.Module):
    def __init__(self, settings: NetworkSettings, data_shape: dict, dropout: Dropout) -> None:
        super().__init__()
        width, hidden = settings.character_width, settings.hidden
        self.dropout = dropout
        self.characters = nn.Embedding(len(data_shape["characters"]) + _RESERVED, width, _PADDING)
        nn.init.xavier_uniform_(self.characters.weight)
        nn.init.zeros_(self.characters.weight[_PADDING])
        self.filters = nn.Linear(WINDOW * width, settings.character_filters)
        inputs = data_shape["word_width"] + settings.character_filters + data_shape["context_width"]
        self.project = nn.Linear(inputs, hidden)
        self.highways = nn.Sequential(Highway(hidden), Highway(hidden))

    def spell(self, inputs: dict[str, Tensor]) -> Tensor:
        """The character CNN: [distinct words, filters], the maximum over a word's own windows."""
        responses = self.filters(self.characters(inputs["windows"]).flatten(1)).float()
        every = torch.arange(len(responses), device=responses.device)
        return functional.embedding_bag(
            every, responses, inputs["window_offsets"], mode="max"
        ).relu()

    def forward(self, inputs: dict[str, Tensor], side: str, spelt: Tensor) -> Tensor:
        words = inputs[f"{side}_words"]
        parts = [functional.embedding(words, table) for table in (inputs["word_vectors"], spelt)]
        if f"{side}_context" in inputs:
            parts.append(inputs[f"{side}_context"].float())
        return self.highways(joined_linear(self.project, [self.dropout(part) for part in parts]))
