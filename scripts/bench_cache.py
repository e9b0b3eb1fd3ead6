"""Pieces a second of building the encoder cache, against the bare encoder on the same texts.

python scripts/bench_cache.py DEV_FILE
"""

import sys
import tempfile
import time
from pathlib import Path

import torch

from pipeline.data.questions import Corpus
from pipeline.data.reader import read_drop
from pipeline.embeddings.encoder import FrozenEncoder


def main(data: Path) -> None:
    questions = read_drop(data).questions
    kept = set(sorted({question.passage for question in questions})[::12])
    texts = Corpus([question for question in questions if question.passage in kept]).texts
    encoder = FrozenEncoder("google-bert/bert-base-uncased")
    encodings = encoder.tokenizer.encode_batch(texts, add_special_tokens=False)
    pieces = sum(len(encoding.ids) for encoding in encodings)
    # The bare encoder at its best: full batches of ready ids, with no padding, marks or overlap.
    ids = torch.tensor([piece for encoding in encodings for piece in encoding.ids])
    batches = ids[: pieces // 1024 * 1024].view(-1, 8, 128).to(encoder.device)
    for _ in range(2):
        start = time.perf_counter()
        with torch.inference_mode():
            for batch in batches:
                encoder.model(batch).last_hidden_state[0, 0, 0].item()
        bare = batches.numel() / (time.perf_counter() - start)
        with tempfile.TemporaryDirectory() as scratch:
            start = time.perf_counter()
            encoder.write_cache(texts, Path(scratch))
            ours = pieces / (time.perf_counter() - start)
        print(f"{pieces:,} pieces: bare {bare:.0f}/s, cache {ours:.0f}/s, {ours / bare:.0%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
