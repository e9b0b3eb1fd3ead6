"""Caches a frozen encoder's output for every text."""

from pipeline.core.storage import seal
from pipeline.data.questions import Corpus, parts_in
from pipeline.identity.steps import Step
from stages._stage import Stage, launch


def main(stage: Stage) -> Step:
    folder = stage.layout.data("caches", stage.item)
    if checkpoint := stage.params.checkpoint(stage.item):
        from pipeline.embeddings.encoder import FrozenEncoder

        encoder = FrozenEncoder(checkpoint)
        for part in parts_in(stage.layout.data("corpus")):
            encoder.write_cache(Corpus.load(stage.layout.data("corpus", part)).texts, folder / part)
    seal(folder)
    return stage.steps.embed(stage.item)


if __name__ == "__main__":
    launch(main)
