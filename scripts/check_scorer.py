"""Checks our scorer against the official one, question by question, on damaged answers.

    python scripts/check_scorer.py DATA OFFICIAL

OFFICIAL is the path of allennlp_models/rc/tools/drop.py, which needs only NumPy and SciPy.
"""

import contextlib
import io
import json
import random
import runpy
import sys
from pathlib import Path

from pipeline.data.questions import Question
from pipeline.data.reader import read_drop
from pipeline.scoring import score_answer

ROUNDS = 4


def damage(question: Question, rng: random.Random) -> list[str]:
    spans = list(rng.choice(question.answers).scored_texts) or [""]
    for _ in range(rng.randint(0, 3)):
        place = rng.randrange(len(spans))
        span, word = spans[place], rng.choice(question.passage.split())
        spans[place : place + 1] = rng.choice(
            [
                [span.upper()],
                [f"The {span}."],
                [f"({span})"],
                [f"-{span}"],
                [f"{span}.0"],
                [span[: len(span) // 2]],
                [span.replace(" ", "-")],
                [span + rng.choice([" ", "\n", "\t", "-", ",", "\u00a0", "–", "e"]) + word],
                [word],
                [span, word],
                [span, span],
                span.split() or [""],
                [rng.choice(["", "nan", "inf", "1e3", "1_0", "a", "٣"])],
            ]
        )
    rng.shuffle(spans)
    return spans


def main(data: Path, official_path: str) -> None:
    official = runpy.run_path(official_path)["evaluate_json"]
    pairs = {
        (pair["query_id"], pair["question"].strip()): pair
        for passage in json.loads(data.read_bytes()).values()
        for pair in passage["qa_pairs"]
    }
    rng, questions, different = random.Random(0), read_drop(data).questions * ROUNDS, 0
    for question in questions:
        spans = damage(question, rng)
        gold = {"passage": {"qa_pairs": [pairs[question.query_id, question.text]]}}
        with contextlib.redirect_stdout(io.StringIO()):
            expected = official(gold, {question.query_id: spans})
        if score_answer(spans, question.answers) != expected:
            different += 1
            print(question.query_id, spans, expected)
    print(f"{different} of {len(questions):,} damaged answers score differently")
    sys.exit(different > 0)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
