"""Parameters for the word vectors."""

from typing import Literal

from pipeline.data.settings import Source


class VectorSettings(Source):
    """`source` stands in for the GloVe download."""

    kind: Literal["glove", "encoder"]
