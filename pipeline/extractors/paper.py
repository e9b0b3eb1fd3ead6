"""The paper's extractor: a decimal or a number in words, or else each such piece of a compound."""

import re
from decimal import Decimal

from word2number import w2n

from pipeline.data.compounds import number_pieces
from pipeline.data.extractors import Extractor, Found

_DECIMAL = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)")


class Paper(Extractor):
    reads = ()

    def __call__(self, text: str) -> list[Found]:
        bare = text.replace(",", "")
        if _DECIMAL.fullmatch(bare):
            return [Found(Decimal(bare), 0, len(text))]
        return [Found(_value_of(piece), *piece.span()) for piece in number_pieces(text)]


def _value_of(piece: re.Match[str]) -> Decimal:
    return Decimal(w2n.word_to_num(piece[0]) if piece["spelled"] else piece[0].replace(",", ""))
