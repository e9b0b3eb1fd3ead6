"""Answers with the likeliest valid expression over the passage's numbers and some constants.

A valid one has up to `operands` different operands, and is not negative. The head picks a form
(a, a + b, a - b, or three signed operands) and then scores that form's operands together.
"""

from collections.abc import Sequence
from decimal import Decimal
from itertools import combinations
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from pipeline.data.examples import Example, exact_sum
from pipeline.heads._expressions import DIFFERENCE, ONE, SUM, THREE, find_expressions
from pipeline.model.interface import IMPOSSIBLE, Constant, Decoded, Head, Labels, Mark, Reading
from pipeline.model.layers import Scorer, masked_log_softmax
from pipeline.model.settings import NetworkSettings

# How far apart two operands are in log magnitude: years go with years, and shares with shares.
_GAPS = (0.0, 0.05, 0.3, 1.0, 2.0, 3.5)
_TERMS_TRIED = 12  # of three operands, in decoding
Terms = list[tuple[int, int]]  # sign and operand


class Scores(NamedTuple):
    """Log probabilities, each with its form's, for M operands: the constants, then the numbers."""

    short: Tensor  # [B, 3, M, M]: ONE (in the first column), SUM and DIFFERENCE
    terms: Tensor  # [B, 2 * M]: any three of these add up to one of THREE


def _operands(example: Example, settings: NetworkSettings) -> list[Decimal]:
    return [Decimal(str(c)) for c in settings.constants] + [n.value for n in example.numbers]


def _log_sum_of_triples(weights: Tensor) -> Tensor:
    """[B, M] gives [B]: the log of the sum over all i < j < k, in time linear in M."""
    ending_here = weights
    for _ in range(2):
        before = functional.pad(ending_here.logcumsumexp(1), (1, -1), value=IMPOSSIBLE)
        ending_here = weights + before
    return ending_here.logsumexp(1)


class Expression(Head):
    reads = ("constants", "operands")
    label_width = 4

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__(settings)
        self.settings, hidden = settings, settings.hidden
        self.constants = nn.Parameter(torch.randn(len(settings.constants), 2 * hidden) / 2)
        self.constant_values: Tensor
        values = torch.tensor(settings.constants, dtype=torch.float64)
        self.register_buffer("constant_values", values, persistent=False)
        self.gaps: Tensor
        self.register_buffer("gaps", torch.tensor(_GAPS), persistent=False)
        self.form = Scorer(2 * hidden, hidden, settings.operands + 1)
        self.gap = Scorer(2 * hidden, hidden, 2 * (len(_GAPS) + 1))
        # Alone, in a sum, before a minus and after it; among three, added and subtracted.
        self.role = Scorer(4 * hidden + 1, hidden, 2 * settings.operands)

    @classmethod
    def labels(cls, example: Example, settings: NetworkSettings) -> list[list[int]]:
        targets = [Decimal(target) for target in example.parts.targets]
        return find_expressions(_operands(example, settings), targets, settings.operands)

    def _scores(self, reading: Reading) -> Scores:
        assert reading.number_values is not None
        rows, constants = len(reading.numbers), len(self.constants)
        operands = torch.cat([self.constants.expand(rows, -1, -1), reading.numbers.float()], 1)
        values = torch.cat([self.constant_values.expand(rows, -1), reading.number_values], 1)
        real = functional.pad(reading.number_mask, (constants, 0), value=True)
        sizes = values.abs().log1p().clamp(max=50).float()
        summary = torch.cat([reading.passage_vector, reading.question_vector], dim=-1)
        roles = self.role(operands, summary.unsqueeze(1), sizes.unsqueeze(-1) / 4)
        forms = self.form(summary).log_softmax(-1)

        alone, summed, before, after = roles[..., :4].unbind(-1)
        gaps = torch.bucketize((sizes.unsqueeze(2) - sizes.unsqueeze(1)).abs(), self.gaps)
        by_gap = self.gap(summary).view(rows, 2, -1)
        by_gap = by_gap.gather(2, gaps.view(rows, 1, -1).expand(-1, 2, -1))
        by_gap = by_gap.unflatten(2, gaps.shape[1:])
        logits = [
            alone.unsqueeze(2).expand_as(gaps),
            summed.unsqueeze(2) + summed.unsqueeze(1) + by_gap[:, 0],
            before.unsqueeze(2) + after.unsqueeze(1) + by_gap[:, 1],
        ]
        valid = _valid(values, real)
        short = masked_log_softmax(torch.stack(logits, 1).flatten(2), valid.flatten(2))
        short = (short + forms[:, :THREE, None]).view(valid.shape).masked_fill(~valid, IMPOSSIBLE)
        if self.settings.operands < 3:
            return Scores(short, short.new_zeros(rows, 0))
        # Far below any real score, yet small enough for sums of three to keep their precision.
        signed = roles[..., 4:].masked_fill(~real.unsqueeze(-1), -1e4)
        scale = forms[:, THREE] - _log_sum_of_triples(signed.logsumexp(-1)).clamp(min=-1e5)
        return Scores(short, signed.flatten(1) + scale.unsqueeze(1) / 3)

    def log_likelihood(self, reading: Reading, labels: Labels) -> Tensor:
        short, terms = self._scores(reading)
        form, a, b, _ = labels.values.unbind(-1)
        size, of_three = short.shape[-1], form == THREE
        short_places = ((form * size + a) * size + b).masked_fill(of_three, 0)
        found = short.flatten(1).gather(1, short_places)
        if self.settings.operands < 3:
            return found
        places = labels.values[..., 1:]
        summed = terms.gather(1, places.flatten(1)).view(places.shape).sum(-1)
        return torch.where(of_three, summed, found)

    def decode(self, reading: Reading, examples: Sequence[Example]) -> list[Decoded]:
        short, terms = self._scores(reading)
        size, constants = short.shape[-1], len(self.constants)
        bests, places = (part.tolist() for part in short.flatten(1).max(1))
        answers = []
        for example, best, place, scores in zip(
            examples, bests, places, terms.tolist(), strict=True
        ):
            values = _operands(example, self.settings)
            has_operands = best > IMPOSSIBLE / 2
            best_short = (best, _short_terms(place, size) if has_operands else [])
            _, chosen = max([best_short, *_triples(scores[: 2 * len(values)], values)])
            marks: list[Mark | Constant] = []
            for sign, operand in chosen:
                role = "plus" if sign > 0 else "minus"
                if operand < constants:
                    marks.append(Constant(role, exact_sum([(1, values[operand])])))
                else:
                    number = example.numbers[operand - constants]
                    marks.append(Mark(role, "passage", number.start, number.end))
            answers.append(Decoded([exact_sum([(s, values[k]) for s, k in chosen])], marks))
        return answers


def _short_terms(place: int, size: int) -> Terms:
    """The expression at a place in one question's flattened `Scores.short`."""
    form, a, b = place // size**2, place // size % size, place % size
    return {ONE: [(1, a)], SUM: [(1, a), (1, b)], DIFFERENCE: [(1, a), (-1, b)]}[form]


def _valid(values: Tensor, real: Tensor) -> Tensor:
    """Which expressions of up to two operands are valid, in the shape of `Scores.short`."""
    places = torch.arange(values.shape[1], device=values.device)
    a, b, both = values.unsqueeze(2), values.unsqueeze(1), real.unsqueeze(2) & real.unsqueeze(1)
    one = real.unsqueeze(2) & (a >= 0) & (places == 0)
    added = both & (a >= -b) & (places.unsqueeze(1) < places)
    subtracted = both & (a >= b) & (places.unsqueeze(1) != places)
    return torch.stack([one, added, subtracted], dim=1)


def _triples(scores: list[float], values: list[Decimal]) -> list[tuple[float, Terms]]:
    """The valid expressions among the likeliest signed operands."""
    likeliest = sorted(range(len(scores)), key=lambda term: -scores[term])[:_TERMS_TRIED]
    found = []
    for three in combinations(sorted(likeliest), 3):
        terms = [(-1 if term % 2 else 1, term // 2) for term in three]
        if len({k for _, k in terms}) == 3 and sum(s * values[k] for s, k in terms) >= 0:
            found.append((sum(scores[term] for term in three), terms))
    return found
