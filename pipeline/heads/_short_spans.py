"""Picks the likeliest span among those of a bounded length."""

from collections.abc import Sequence

from torch import Tensor
from torch.nn import functional

from pipeline.data.examples import Example
from pipeline.heads._span import SpanHead
from pipeline.model.interface import IMPOSSIBLE, Decoded


def likeliest_spans(
    head: SpanHead, edges: tuple[Tensor, Tensor], examples: Sequence[Example], longest: int
) -> list[Decoded]:
    """`edges` has each token's log probability of starting the span, and of ending it."""
    starts, ends = edges
    longest = min(longest, ends.shape[1])
    ends_ahead = functional.pad(ends, (0, longest - 1), value=IMPOSSIBLE).unfold(1, longest, 1)
    places = (starts.unsqueeze(2) + ends_ahead).flatten(1).argmax(1)
    answers = []
    for example, place in zip(examples, places.tolist(), strict=True):
        first, further = divmod(place, longest)
        mark = head.mark(example, first, first + further)
        text = example.question.passage if mark.text == "passage" else example.question.text
        answers.append(Decoded([text[mark.start : mark.end]], [mark]))
    return answers
