"""Runs an encoder on a batch's sequences laid end to end, so that a CPU does no work on padding.

Only attention and the positions depend on where a sequence ends. Every other layer treats each
piece alone, and so reads the whole batch as one long sequence.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from pipeline.embeddings.windows import first_position

# These take their positions as an argument, and let `transformers` replace their attention.
PACKABLE = ("albert", "bert", "distilbert", "electra", "roberta", "xlm-roberta")
_ATTENTION = "within_sequences"
# In bf16 torch builds a kernel for each new shape, so lengths are rounded up.
_LENGTH_STEP = 32


def _attend(query: Tensor, key: Tensor, value: Tensor, *, scale: float) -> Tensor:
    """Attention within one sequence. All are [heads, pieces, width]."""
    if query.dtype != torch.bfloat16:
        fused = functional.scaled_dot_product_attention
        return fused(query[None], key[None], value[None], scale=scale).squeeze(0)
    # In bf16 the fused kernel's backward pass is so slow that plain products take half the time.
    length = query.shape[1]
    filler = -length % _LENGTH_STEP
    query, key, value = (functional.pad(own, (0, 0, 0, filler)) for own in (query, key, value))
    ignored = functional.pad(query.new_zeros(length), (0, filler), value=-torch.inf)
    weights = torch.baddbmm(ignored, query, key.mT, alpha=scale).softmax(-1)
    return torch.bmm(weights, value)[:, :length]


def _attend_within_sequences(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: None,
    *,
    sequence_lengths: list[int],
    scaling: float,
    **unused: Any,
) -> tuple[Tensor, None]:
    """From [1, heads, pieces, width] to [1, pieces, heads, width], as `transformers` expects."""
    # Split in the layout that they are stored in, so that the backward pass joins them cheaply.
    parts = (
        whole.squeeze(0).transpose(0, 1).split(sequence_lengths) for whole in (query, key, value)
    )
    attended = [
        _attend(*(part.transpose(0, 1) for part in own), scale=scaling).transpose(0, 1)
        for own in zip(*parts, strict=True)
    ]
    return torch.cat(attended).unsqueeze(0), None


def encode_packed(encoder: Any, inputs: dict[str, Tensor], real: Tensor) -> Tensor:
    """What the encoder gives for padded [sequences, pieces, …] inputs, but zero at the padding."""
    import transformers

    lengths = real.sum(1).tolist()
    places = real.flatten().nonzero().squeeze(1)
    # The filler is a sequence of its own, whose output is dropped.
    filler = -len(places) % _LENGTH_STEP
    filled = functional.pad(places, (0, filler))
    packed = {name: own.flatten(0, 1).index_select(0, filled)[None] for name, own in inputs.items()}
    packed["position_ids"] = first_position(encoder) + filled[None] % real.shape[1]

    transformers.AttentionInterface.register(_ATTENTION, _attend_within_sequences)
    usual = encoder.config._attn_implementation
    encoder.config._attn_implementation = _ATTENTION
    try:
        output = encoder(**packed, sequence_lengths=[*lengths, filler] if filler else lengths)
    finally:
        encoder.config._attn_implementation = usual
    encoded = output.last_hidden_state[0, : len(places)]
    padded = encoded.new_zeros(real.numel(), encoded.shape[-1]).index_copy_(0, places, encoded)
    return padded.unflatten(0, real.shape)
