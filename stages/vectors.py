"""Makes the frozen word vectors, from GloVe or from the encoder."""

from pipeline.core.layout import home, state
from pipeline.core.storage import seal
from pipeline.data import sources
from pipeline.data.questions import PARTS
from pipeline.data.tokens import Tokens
from pipeline.embeddings.glove import read_glove
from pipeline.orchestration.steps import Step
from stages._stage import Stage, launch


def main(stage: Stage) -> Step:
    settings = stage.params.active.vectors
    if settings.kind == "glove":
        path = sources.checked_path(settings, home())
        path = path or sources.download(sources.GLOVE, state("downloads"))
        folders = [
            stage.layout.data("tokens", n, part) for n in ("split", "kept") for part in PARTS
        ]
        vectors = read_glove(path, (word for f in folders for word in Tokens.load(f).words))
    else:
        from pipeline.embeddings.static import static_vectors

        vectors = static_vectors(str(stage.params.checkpoint("bert")))
    vectors.save(stage.layout.data("vectors"))
    seal(stage.layout.data("vectors"))
    return stage.steps.vectors()


if __name__ == "__main__":
    launch(main)
