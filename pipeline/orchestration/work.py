"""How much work a run is, so that the time of one run can be scaled to another.

The unit is roughly one multiplication of a forward pass. Only ratios of work are ever used, and
only between networks with the same body and pretrained encoder.
"""

from pydantic import BaseModel

from pipeline.config.parameters import Parameters

_QUESTION_TOKENS = 15
_PER_QUESTION = 25e6  # Python's share of a step, which is most of a tiny network's
_ANSWERING = 0.25  # of the work of learning from a question
_ATTENTION = 3.0  # for each pair of tokens and unit of width; it runs under a matrix product's pace


class Sizes(BaseModel):
    """How large a profile's data is."""

    characters: int
    lengths: dict[str, list[tuple[int, int]]]  # by part: passage tokens, and questions of that size


def _of_question(parameters: Parameters, tokens: int) -> float:
    network = parameters.network
    if network.body == "qanet":
        passes = 4 * network.modelling_blocks
        inputs = 300 + network.character_filters + (768 if parameters.encoder else 0)
        products = (18 + 8 * passes) * network.hidden + inputs
        per_token = network.hidden * (products + _ATTENTION * (1 + passes) * tokens)
    else:  # as for a small Transformer: its true size cancels out
        per_token = 1e7 * (1 + tokens / 2_000)
    return _PER_QUESTION + (tokens + _QUESTION_TOKENS) * per_token


def _of_part(parameters: Parameters, sizes: Sizes, part: str) -> float:
    limit, _ = parameters.limits.of(part)
    return sum(
        n * _of_question(parameters, min(tokens, limit)) for tokens, n in sizes.lengths[part]
    )


def of_scoring(parameters: Parameters, sizes: Sizes) -> float:
    return _ANSWERING * _of_part(parameters, sizes, "dev")


def of_training(parameters: Parameters, sizes: Sizes) -> float:
    """All epochs, each with the answering of the questions that pick the epoch."""
    learning = parameters.training.share * _of_part(parameters, sizes, "train")
    learning += parameters.practice_an_epoch * of_typical_question(parameters, sizes)
    choosing = _ANSWERING * _of_part(parameters, sizes, parameters.choosing_part)
    return parameters.training.epochs * (learning + choosing)


def of_finishing(parameters: Parameters, sizes: Sizes, share_left: float) -> float:
    """The share of a run's training that is left, and then its scoring."""
    return share_left * of_training(parameters, sizes) + of_scoring(parameters, sizes)


def of_typical_question(parameters: Parameters, sizes: Sizes) -> float:
    return _of_part(parameters, sizes, "train") / sum(n for _, n in sizes.lengths["train"])
