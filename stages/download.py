"""Gets the profile's questions and, where it wants them, the GloVe vectors."""

from pipeline.core.layout import home, state
from pipeline.core.storage import seal, write_json
from pipeline.data import sources
from pipeline.data.splits import fetch_parts
from pipeline.data.summary import summarize_parts
from pipeline.orchestration.steps import Step
from stages._stage import Stage, launch


def main(stage: Stage) -> Step:
    folder = stage.layout.data("corpus")
    parts = fetch_parts(stage.params.active.data)
    for part, corpus in parts.items():
        corpus.save(folder / part)
        print(f"{part}: {len(corpus.questions):,} questions")
    seal(folder)
    write_json(stage.layout.corpus_summary, summarize_parts(parts))

    # Only GloVe's hash becomes an output: DVC would keep two more copies of the file itself.
    vectors, sha256 = stage.params.active.vectors, None
    if vectors.kind == "glove":
        glove = sources.checked_path(vectors, home())
        glove = glove or sources.download(sources.GLOVE, state("downloads"))
        sha256 = sources.source_digest(glove)
    write_json(stage.layout.data("glove.json"), {"sha256": sha256})
    return stage.steps.download()


if __name__ == "__main__":
    launch(main)
