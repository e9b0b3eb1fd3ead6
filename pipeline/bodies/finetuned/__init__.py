"""A Hugging Face encoder that reads the question and the passage together, and is fine-tuned."""

import json
from contextlib import nullcontext
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from pipeline.bodies.finetuned.linear import FastLinear
from pipeline.bodies.finetuned.packing import PACKABLE, encode_packed
from pipeline.bodies.finetuned.pairs import HINTS, PairCollator
from pipeline.embeddings.pretrained import load_pretrained
from pipeline.embeddings.windows import longest_sequence
from pipeline.model.dropout import Dropout, Noise
from pipeline.model.interface import Body, Collate, QuestionSet, Reading
from pipeline.model.layers import AttentionPool, at_tokens
from pipeline.model.settings import NetworkSettings


class _EncoderDropout(Dropout):
    # Attention layers read this. Dropping attention weights rules out the CPU's fused kernel.
    p = 0.0


def _encoder(config: dict[str, Any], rate: float, noise: Noise) -> Any:
    """An encoder of the stored shape, with random weights and this project's dropout."""
    import transformers  # takes seconds

    shape = transformers.AutoConfig.for_model(**config)
    encoder = transformers.AutoModel.from_config(shape, dtype=torch.float32)
    if hasattr(encoder, "pooler"):
        encoder.pooler = None
    for name, module in list(encoder.named_modules()):
        if isinstance(module, nn.Dropout):
            encoder.set_submodule(name, _EncoderDropout(rate, noise))
        elif type(module) is nn.Linear:
            encoder.set_submodule(name, FastLinear(module))
    # Most pieces never occur in training, and those that do should stay where the rest are.
    encoder.get_input_embeddings().requires_grad_(False)
    return encoder


class FineTuned(Body):
    reads = ("pretrained", "pretrained_learning_rate", "hints")

    def __init__(self, settings: NetworkSettings, data_shape: dict[str, Any], noise: Noise) -> None:
        super().__init__(settings, data_shape, noise)
        self.checkpoint = str(settings.pretrained)
        self.tokenizer = Tokenizer.from_str(data_shape["tokenizer"])
        self.encoder = _encoder(data_shape["config"], settings.dropout, noise)
        self.hints = None
        if settings.hints:
            width = self.encoder.get_input_embeddings().embedding_dim
            self.hints = nn.Parameter(torch.zeros(HINTS, width))
        self.dropout = Dropout(settings.dropout, noise)
        # One view for a token's first piece, one for its last, and one for the sequence's opening.
        self.first, self.last, self.opening = (
            nn.Linear(self.encoder.config.hidden_size, settings.hidden) for _ in range(3)
        )
        self.pool_passage, self.pool_question = (AttentionPool(settings.hidden) for _ in range(2))

    @classmethod
    def measure_data(
        cls, settings: NetworkSettings, question_set: QuestionSet, limits: tuple[int, int]
    ) -> dict[str, Any]:
        """The encoder's shape and tokenizer, so that a saved model needs nothing from the Hub."""
        tokenizer, model = load_pretrained(str(settings.pretrained))
        config = json.loads(model.config.to_json_string(use_diff=False))
        return {"config": config, "tokenizer": tokenizer.to_str()}

    def load_pretrained(self) -> None:
        weights = load_pretrained(self.checkpoint)[1].state_dict()
        self.encoder.load_state_dict({name: weights[name] for name in self.encoder.state_dict()})

    def pretrained_weights(self) -> list[nn.Parameter]:
        return list(self.encoder.parameters())

    def collator(self, question_set: QuestionSet, limits: tuple[int, int]) -> Collate:
        room = longest_sequence(self.encoder)
        return PairCollator(question_set.examples, limits, self.tokenizer, room)

    def _encode(self, inputs: dict[str, Tensor]) -> Tensor:
        embedded = self.encoder.get_input_embeddings()(inputs["ids"])
        if self.hints is not None:
            embedded = embedded + inputs["hints"] @ self.hints
        given, real = {"inputs_embeds": embedded}, inputs["piece_mask"]
        if getattr(self.encoder.config, "type_vocab_size", 0) > 1:
            given["token_type_ids"] = inputs["types"]
        family = self.encoder.config.model_type
        if embedded.is_cpu and family in PACKABLE:  # a GPU gains more from few, large kernels
            return encode_packed(self.encoder, given, real)
        # DeBERTa does arithmetic on the mask, and its first version with a number past bf16's.
        needs_fp32 = family == "deberta"
        with torch.autocast(embedded.device.type, enabled=False) if needs_fp32 else nullcontext():
            return self.encoder(**given, attention_mask=real.long()).last_hidden_state

    def forward(self, inputs: dict[str, Tensor]) -> Reading:
        encoded = self.dropout(self._encode(inputs))  # [sequences, pieces, width]
        views = [view(encoded).flatten(0, 1) for view in (self.first, self.last)]

        def at_ends(side: str) -> list[Tensor]:
            """[B, tokens, hidden] at each token's first piece, and the same at its last."""
            places = inputs[f"{side}_pieces"].unbind(-1)
            return [nn.functional.embedding(*pair) for pair in zip(places, views, strict=True)]

        first, last = at_ends("passage")
        question = torch.add(*at_ends("question"))
        opening = self.opening(encoded[:, 0].index_select(0, inputs["opening"]))
        passage, places = first + last, inputs["number_tokens"]
        return Reading(
            embedded=passage,
            span_start=(first, last),
            span_end=(first, last),
            passage_mask=inputs["passage_mask"],
            numbers=torch.cat([at_tokens(first, places), at_tokens(last, places)], dim=-1),
            number_mask=inputs["number_mask"],
            question=question,
            question_mask=inputs["question_mask"],
            passage_vector=self.pool_passage(passage, inputs["passage_mask"]) + opening,
            question_vector=self.pool_question(question, inputs["question_mask"]),
        )
