"""Cuts every text into tokens, one of two ways."""

from pipeline.core.storage import seal
from pipeline.data.questions import Corpus, parts_in
from pipeline.data.tokenizers import TOKENIZERS
from pipeline.data.tokens import Tokens
from pipeline.identity.steps import Step
from stages._stage import Stage, launch


def main(stage: Stage) -> Step:
    folder = stage.layout.data("tokens", stage.one_of("tokenization", list(TOKENIZERS)))
    for part in parts_in(stage.layout.data("corpus")):
        corpus = Corpus.load(stage.layout.data("corpus", part))
        Tokens.of(corpus.texts, TOKENIZERS[stage.item]).save(folder / part)
    seal(folder)
    return stage.steps.tokenize(stage.item)


if __name__ == "__main__":
    launch(main)
