"""Answers every question of a set."""

import torch

from pipeline.model.network import Network, Prediction
from pipeline.training.batches import Batches


@torch.no_grad()
def predict_all(network: Network, batches: Batches, precision: str = "fp32") -> list[Prediction]:
    """In the corpus's order. In fp32, any machine gives the same."""
    network.eval()
    found: dict[int, Prediction] = {}
    for batch in batches.load(batches.by_passage(), to_answer=True):
        rows = batch.rows.tolist()
        examples = [batches.examples[row] for row in rows]
        predictions = network.predict(batch.inputs, examples, precision)
        found.update(zip(rows, predictions, strict=True))
    return [found[row] for row in range(len(found))]
