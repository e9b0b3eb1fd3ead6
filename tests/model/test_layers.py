from itertools import permutations

import pytest
import torch

from pipeline.model.layers import Scorer

SHAPES = [(2, 1, 3), (2, 5, 4), (2, 5, 2), (1, 1, 6)]


@pytest.mark.parametrize("shapes", [*permutations(SHAPES, 2), *permutations(SHAPES[:3])], ids=str)
def test_a_scorer_takes_its_parts_in_any_order(shapes):
    torch.manual_seed(0)
    parts = [torch.randn(shape, requires_grad=True) for shape in shapes]
    scorer = Scorer(sum(shape[-1] for shape in shapes), 8, 2)
    common = torch.broadcast_shapes(*(shape[:-1] for shape in shapes))
    joined = torch.cat([part.expand(*common, -1) for part in parts], dim=-1)
    expected, found = scorer.output(scorer.hidden(joined).relu()), scorer(*parts)
    assert torch.allclose(found, expected, atol=1e-6)
    gradients = (torch.autograd.grad(scores.sum(), parts) for scores in (found, expected))
    assert all(torch.allclose(a, b, atol=1e-5) for a, b in zip(*gradients, strict=True))
