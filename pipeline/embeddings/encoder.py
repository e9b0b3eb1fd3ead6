"""Runs a frozen Hugging Face encoder over raw text."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from rich.console import Console
from rich.progress import track

from pipeline.core.devices import pick_device
from pipeline.embeddings import cache
from pipeline.embeddings.pretrained import load_pretrained
from pipeline.embeddings.windows import Window, longest_sequence, windows

_CHARACTERS_AT_ONCE = 250_000


class _Job(NamedTuple):
    """One window of one text."""

    ids: list[int]
    window: Window
    first_row: int  # of its text, among the pieces of all texts


class FrozenEncoder:
    """Gives each word piece of a text the vector of the encoder's top layer."""

    def __init__(self, checkpoint: str) -> None:
        self.tokenizer, model = load_pretrained(checkpoint)
        self.device = pick_device()
        self.model = model.to(self.device).eval()
        self.pieces_at_once = 16_384 if self.device.type == "cuda" else 1_024
        # One encoded word shows which special pieces this tokenizer puts around a text.
        probe = self.tokenizer.encode("a")
        inner = [i for i, special in enumerate(probe.special_tokens_mask) if not special]
        self.prefix, self.suffix = probe.ids[: inner[0]], probe.ids[inner[-1] + 1 :]
        self.window = longest_sequence(model) - len(self.prefix) - len(self.suffix)

    def encode(self, texts: Sequence[str]) -> cache.PieceCache:
        encodings = self.tokenizer.encode_batch(list(texts), add_special_tokens=False)
        starts = [[start for start, _ in encoding.offsets] or [0] for encoding in encodings]
        first = np.cumsum([0, *map(len, starts)])
        vectors = np.zeros((first[-1], self.model.config.hidden_size), dtype="<f2")
        jobs = [
            _Job(ids[window.start : window.stop], window, first_row)
            for ids, first_row in zip((e.ids for e in encodings), first, strict=False)
            for window in windows(len(ids), self.window)
        ]
        jobs.sort(key=lambda job: -len(job.ids))  # so that a batch has little padding
        while jobs:
            count = max(1, self.pieces_at_once // (len(jobs[0].ids) + 2))
            batch, jobs = jobs[:count], jobs[count:]
            outputs = self._top_layer([job.ids for job in batch])
            for job, output in zip(batch, outputs, strict=True):
                start, _, low, high = job.window
                kept = output[low - start : high - start]
                vectors[job.first_row + low : job.first_row + high] = kept
        return cache.PieceCache(first, np.concatenate(starts, dtype=np.int32), vectors)

    @torch.inference_mode()
    def _top_layer(self, sequences: list[list[int]]) -> np.ndarray:
        rows = [torch.tensor(self.prefix + ids + self.suffix) for ids in sequences]
        ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
        mask = torch.arange(ids.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
        mask = mask.to(self.device, torch.long)  # DeBERTa does arithmetic on it
        output = self.model(input_ids=ids.to(self.device), attention_mask=mask)
        return output.last_hidden_state[:, len(self.prefix) :].half().cpu().numpy()

    def write_cache(self, texts: Sequence[str], folder: Path) -> None:
        """Encodes a corpus of any size, a chunk at a time, for `PieceCache.load`."""
        folder.mkdir(parents=True, exist_ok=True)
        lengths, starts = [], []
        chunks = list(_chunks(texts))
        with (folder / cache.VECTORS).open("wb") as file:
            for chunk in track(chunks, f"Encoding {folder.name}", console=Console(stderr=True)):
                part = self.encode(chunk)
                file.write(part.vectors.data)
                lengths.append(np.diff(part.first))
                starts.append(part.starts)
        np.save(folder / cache.FIRST, np.cumsum(np.concatenate([[0], *lengths])))
        np.save(folder / cache.STARTS, np.concatenate(starts))


def _chunks(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    """Large enough to sort into batches with little padding, small enough to hold in memory."""
    start = size = 0
    for stop, text in enumerate(texts, start=1):
        size += len(text)
        if size >= _CHARACTERS_AT_ONCE or stop == len(texts):
            yield texts[start:stop]
            start, size = stop, 0
