"""Groups a passage's tokens into sentences."""

import numpy as np

from pipeline.data.tokens import Tokens
from pipeline.model.ragged import padded_places


class Sentences:
    """A sentence ends at ., ! or ? as a token of its own; "St." and "5.1" are single tokens."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self.ends = np.array([word in (".", "!", "?") for word in tokens.words])

    def members(self, texts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """[texts, sentences, tokens]: true at a sentence's own tokens."""
        places, real = padded_places(self.tokens.first[texts], lengths)
        ends = self.ends[self.tokens.word_ids[places]]
        sentence = np.where(real, ends.cumsum(1) - ends, -1)
        return sentence[:, None] == np.arange(sentence.max() + 1)[:, None]
