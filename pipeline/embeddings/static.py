"""Word vectors from an encoder's input embeddings, for profiles without GloVe."""

import numpy as np

from pipeline.embeddings.pretrained import load_pretrained
from pipeline.embeddings.vectors import SPREAD, WordVectors

_WIDEST = 300


def static_vectors(checkpoint: str) -> WordVectors:
    """Keeps every piece, so that a word which training never saw still has its vector."""
    tokenizer, model = load_pretrained(checkpoint)
    table = model.get_input_embeddings().weight.detach().numpy().astype(np.float64)
    table -= table.mean(axis=0)
    _, axes = np.linalg.eigh(table.T @ table)
    axes = axes[:, ::-1][:, :_WIDEST]
    # An axis's sign is arbitrary, and would otherwise depend on the linear algebra library.
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    reduced = table @ axes
    return WordVectors((reduced * SPREAD / reduced.std()).astype(np.float16), tokenizer=tokenizer)
