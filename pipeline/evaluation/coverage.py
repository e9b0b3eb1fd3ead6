"""How many questions a model could learn from, or get exactly right through a label."""

from typing import Any

from pipeline.data.labels import count_labels, examples_of
from pipeline.data.questions import Corpus
from pipeline.data.settings import NumberSettings
from pipeline.identity.run_config import Parameters
from pipeline.training.batches import Labelled


def measure_coverage(corpus: Corpus, parameters: Parameters) -> dict[str, Any]:
    """Counts the questions with a label within the model's dev limits, in all and by head."""
    examples = examples_of(corpus, NumberSettings(**parameters.numbers))
    labelled = Labelled(examples, parameters.network, parameters.limits.of("dev"))
    by_head = labelled.has_label.sum(axis=0).tolist()
    return count_labels(examples) | {
        "derivable": len(labelled.derivable),
        # DROP's dev set repeats one id, so a count keyed by id is one lower.
        "derivable_ids": len({corpus.questions[row].query_id for row in labelled.derivable}),
        "by_head": dict(zip(parameters.network.heads, by_head, strict=True)),
    }
