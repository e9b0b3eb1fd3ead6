"""Cuts every text into tokens, one of two ways."""

from pipeline.core.storage import seal
from pipeline.data.questions import PARTS, Corpus
from pipeline.data.tokenizers import TOKENIZERS
from pipeline.data.tokens import Tokens
from stages._stage import Stage, launch


def main(stage: Stage) -> None:
    folder = stage.layout.data("tokens", stage.item)
    for part in PARTS:
        corpus = Corpus.load(stage.layout.data("corpus", part))
        Tokens.of(corpus.texts, TOKENIZERS[stage.item]).save(folder / part)
    seal(folder)


if __name__ == "__main__":
    launch(main)
