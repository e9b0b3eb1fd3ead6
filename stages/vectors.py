"""Makes the frozen word vectors, from a file such as GloVe or from the encoder."""

from collections import Counter

import numpy as np

from pipeline.core.layout import home, state
from pipeline.core.storage import seal
from pipeline.data import sources
from pipeline.data.downloads import download
from pipeline.data.files import blaming
from pipeline.data.questions import parts_in
from pipeline.data.tokens import Tokens
from pipeline.embeddings.glove import check_coverage, read_glove
from pipeline.identity.steps import TOKENIZATIONS, Step
from stages._stage import Stage, launch


def main(stage: Stage) -> Step:
    settings = stage.params.active.vectors
    if settings.kind == "glove":
        path = sources.local_path(settings, home()) or download(sources.GLOVE, state("downloads"))
        ways = [stage.layout.data("tokens", way) for way in TOKENIZATIONS]
        counts: Counter[str] = Counter()
        for tokens in (Tokens.load(way / part) for way in ways for part in parts_in(way)):
            uses = np.bincount(tokens.word_ids).tolist()
            counts.update(dict(zip(tokens.words, uses, strict=True)))
        vectors = read_glove(path, counts)
        with blaming(path):
            print(check_coverage(vectors, counts))
    else:
        from pipeline.embeddings.static import static_vectors

        vectors = static_vectors(str(stage.params.checkpoint("bert")))
    vectors.save(stage.layout.data("vectors"))
    seal(stage.layout.data("vectors"))
    return stage.steps.vectors()


if __name__ == "__main__":
    launch(main)
