"""NAQANet's body: embed, encode, let passage and question attend, then model four times."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from pipeline.bodies.qanet.encoder import Block, Encoder
from pipeline.bodies.qanet.words import WordCollator, WordEmbedder, common_characters
from pipeline.model.dropout import Dropout, Noise
from pipeline.model.interface import Body, Collate, QuestionSet, Reading
from pipeline.model.layers import AttentionPool, at_tokens, joined_linear, masked_softmax
from pipeline.model.settings import NetworkSettings


class Interaction(nn.Module):
    """Bidirectional attention, with a similarity that is linear in [p; q; p∘q]."""

    def __init__(self, width: int, dropout: Dropout) -> None:
        super().__init__()
        bound = math.sqrt(6 / (3 * width + 1))
        self.weights = nn.Parameter(torch.empty(3, width).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(1))
        self.project = nn.Linear(4 * width, width, bias=False)
        self.dropout = dropout

    def forward(self, passage: Tensor, question: Tensor, masks: tuple[Tensor, Tensor]) -> Tensor:
        of_passage, of_question, of_product = self.weights
        similarity = torch.bmm(question * of_product + of_passage, passage.mT)  # [B, Q, P]
        similarity = similarity + (question @ of_question + self.bias).unsqueeze(-1)
        over_passage = masked_softmax(similarity, masks[0].unsqueeze(1), dim=2)
        over_question = masked_softmax(similarity, masks[1].unsqueeze(2), dim=1).mT
        asked = over_question @ question
        echoed = over_question @ (over_passage @ passage)  # never the [P, P] matrix
        parts = (passage, asked, passage * asked, passage * echoed)
        return joined_linear(self.project, [self.dropout(part) for part in parts])


class QaNet(Body):
    reads = (
        "encoder",
        "attention_heads",
        "modelling_blocks",
        "layer_dropout",
        "character_width",
        "character_filters",
        "character_min_count",
    )

    def __init__(self, settings: NetworkSettings, data_shape: dict[str, Any], noise: Noise) -> None:
        super().__init__(settings, data_shape, noise)
        width = settings.hidden
        self.characters = data_shape["characters"]
        self.dropout = Dropout(settings.dropout, noise)
        self.embedder = WordEmbedder(settings, data_shape, self.dropout)
        self.project = nn.Linear(width, width, bias=False)
        self.phrase = Encoder([Block(settings, convolutions=4, kernel=7, noise=noise)])
        self.interaction = Interaction(width, self.dropout)
        self.modelling = Encoder(
            Block(settings, convolutions=2, kernel=5, noise=noise)
            for _ in range(settings.modelling_blocks)
        )
        self.pool_passage, self.pool_question = AttentionPool(width), AttentionPool(width)

    @classmethod
    def measure_data(
        cls, settings: NetworkSettings, question_set: QuestionSet, limits: tuple[int, int]
    ) -> dict[str, Any]:
        return {
            "characters": common_characters(question_set, limits, settings.character_min_count),
            "word_width": question_set.vectors.width,
            "context_width": question_set.pieces.vectors.shape[1] if question_set.pieces else 0,
        }

    def collator(self, question_set: QuestionSet, limits: tuple[int, int]) -> Collate:
        return WordCollator(question_set, limits, self.characters)

    def _encode(self, inputs: dict[str, Tensor], side: str, spelt: Tensor) -> tuple[Tensor, ...]:
        embedded, mask = self.embedder(inputs, side, spelt), inputs[f"{side}_mask"]
        return embedded, self.dropout(self.phrase(self.project(embedded), mask)), mask

    def _at_numbers(self, m2: Tensor, mask: Tensor, places: Tensor, rows: Tensor | None) -> Tensor:
        """The fourth pass is read only at the numbers, and in training only for some questions."""
        if rows is None:
            return self.dropout(self.modelling(m2, mask, places))
        m3 = m2.new_zeros(*places.shape, m2.shape[-1])
        if len(rows) == 0:
            return m3
        found = self.modelling(*(part.index_select(0, rows) for part in (m2, mask, places)))
        return m3.index_copy(0, rows, self.dropout(found))

    def forward(self, inputs: dict[str, Tensor]) -> Reading:
        spelt = self.embedder.spell(inputs)
        _, question, question_mask = self._encode(inputs, "question", spelt)
        encoded = self._encode(inputs, "passage", spelt)
        if "passage_of" in inputs:  # all that precedes the question's attention is shared
            encoded = tuple(part.index_select(0, inputs["passage_of"]) for part in encoded)
        embedded, passage, mask = encoded
        joined = self.interaction(passage, question, (mask, question_mask))
        m0 = self.dropout(self.modelling(joined, mask))
        m1 = self.dropout(self.modelling(m0, mask))
        m2 = self.dropout(self.modelling(m1, mask))
        places = inputs["number_tokens"]
        m3 = self._at_numbers(m2, mask, places, inputs.get("number_rows"))
        return Reading(
            embedded=embedded,
            span_start=(m0, m1),
            span_end=(m0, m2),
            passage_mask=mask,
            numbers=torch.cat([at_tokens(m0, places), m3], dim=-1),
            number_mask=inputs["number_mask"],
            question=question,
            question_mask=question_mask,
            passage_vector=self.pool_passage(m0, mask),
            question_vector=self.pool_question(question, question_mask),
        )
