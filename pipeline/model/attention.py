"""Multi-head attention over padded sequences."""

from torch import Tensor
from torch.nn import functional


def attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
    """Each is [B, length, heads, width]; `mask` is [B, keys], true on a prefix."""
    parts = (part.transpose(1, 2) for part in (queries, keys, values))
    return functional.scaled_dot_product_attention(*parts, mask[:, None, None]).transpose(1, 2)
