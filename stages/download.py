"""Gets the profile's questions."""

from pipeline.core.storage import seal, write_json
from pipeline.data.splits import fetch_parts
from pipeline.data.summary import summarize_parts
from pipeline.identity.steps import Step
from stages._stage import Stage, launch


def main(stage: Stage) -> Step:
    folder = stage.layout.data("corpus")
    parts = fetch_parts(stage.params.active.data)
    for part, corpus in parts.items():
        corpus.save(folder / part)
        print(f"{part}: {len(corpus.questions):,} questions")
    seal(folder)
    write_json(stage.layout.corpus_summary, summarize_parts(parts))
    return stage.steps.download()


if __name__ == "__main__":
    launch(main)
