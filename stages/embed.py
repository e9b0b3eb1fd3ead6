"""Caches a frozen encoder's output for every text."""

from pipeline.core.storage import seal
from pipeline.data.questions import PARTS, Corpus
from pipeline.embeddings import NO_ENCODER
from stages._stage import Stage, launch


def main(stage: Stage) -> None:
    folder = stage.layout.data("caches", stage.item)
    if stage.item != NO_ENCODER:
        from pipeline.embeddings.encoder import FrozenEncoder

        encoder = FrozenEncoder(stage.checkpoint(stage.item))
        for part in PARTS:
            encoder.write_cache(Corpus.load(stage.layout.data("corpus", part)).texts, folder / part)
    seal(folder)


if __name__ == "__main__":
    launch(main)
