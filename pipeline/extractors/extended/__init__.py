"""Also reads numbers of several words, scale words, ordinals, money and negative numbers."""

from pipeline.data.extractors import Extractor, Found
from pipeline.extractors.extended.phrases import read_phrases


class Extended(Extractor):
    reads = ("unscaled",)
    across_tokens = True

    def __call__(self, text: str) -> tuple[Found, ...]:
        return read_phrases(text)
