"""Finds the numbers and the labels, and counts both."""

from pipeline.config.parts import checked_numbers
from pipeline.core.storage import seal, write_json
from pipeline.data.labels import count_labels, label
from pipeline.data.questions import Corpus, parts_in
from pipeline.data.tokens import Tokens
from pipeline.identity.steps import Step
from stages._stage import Stage, launch


def main(stage: Stage) -> Step:
    entry = stage.one_of("entry of `numbers`:", list(stage.params.numbers))
    settings = checked_numbers(entry, stage.params.numbers[entry])
    folder, counts = stage.layout.data("labels", stage.item), {}
    for part in parts_in(stage.layout.data("corpus")):
        corpus = Corpus.load(stage.layout.data("corpus", part))
        tokens = Tokens.load(stage.layout.data("tokens", settings.tokens, part))
        examples = label(corpus, tokens, settings)
        examples.save_labels(folder / part)
        counts[part] = count_labels(examples)
        print(f"{part}:", ", ".join(f"{count:,} {name}" for name, count in counts[part].items()))
    seal(folder)
    write_json(stage.layout.data("metrics", "numbers", f"{stage.item}.json"), counts)
    return stage.steps.numbers(stage.item)


if __name__ == "__main__":
    launch(main)
