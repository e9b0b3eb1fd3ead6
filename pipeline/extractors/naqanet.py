"""NAQANet's extractor: an integer, or a lower-case word from zero to nineteen."""

import re
from decimal import Decimal

from pipeline.data.compounds import WORD_VALUES
from pipeline.data.extractors import Extractor, Found

_BELOW_TWENTY = {word: value for word, value in WORD_VALUES.items() if value < 20}
_INTEGER = re.compile(r"[+-]?\d+")


class Naqanet(Extractor):
    reads = ()

    def __call__(self, text: str) -> list[Found]:
        bare = text.replace(",", "")
        if bare in _BELOW_TWENTY:
            return [Found(Decimal(_BELOW_TWENTY[bare]), 0, len(text))]
        return [Found(Decimal(bare), 0, len(text))] if _INTEGER.fullmatch(bare) else []
