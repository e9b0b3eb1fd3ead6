"""Gives an encoder's linear layers the faster of torch's two libraries for products in fp32.

torch's choice is Intel's MKL. On an AMD CPU with AVX-512 it has about half the speed of the other,
oneDNN. On one without, it has about one and a half times oneDNN's speed.
"""

from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional


@cache
def onednn_is_faster() -> bool:
    features = torch.cpu.get_capabilities()
    is_amd = "AMD" in features.get("cpu_name", "")
    return is_amd and bool(features.get("avx512_f")) and torch.backends.mkldnn.is_available()


class FastLinear(nn.Linear):
    """Stands in for a linear layer, with that layer's own weights."""

    def __init__(self, replaced: nn.Linear) -> None:
        super().__init__(replaced.in_features, replaced.out_features, device="meta")
        self.weight, self.bias = replaced.weight, replaced.bias

    def forward(self, given: Tensor) -> Tensor:
        # In bf16 torch takes oneDNN by itself.
        if given.is_cpu and not torch.is_autocast_enabled("cpu") and onednn_is_faster():
            return functional.linear(given.to_mkldnn(), self.weight, self.bias).to_dense()
        return super().forward(given)
