"""How closely passages resemble those that a model was trained on."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

_WORDS_IN_A_SEQUENCE = 5


def _sequences(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.lower())
    return set(zip(*(words[start:] for start in range(_WORDS_IN_A_SEQUENCE)), strict=False))


def training_overlap(passages: Iterable[str], training: Iterable[str]) -> dict[str, float]:
    """Of each passage's five-word sequences, the largest share that one training passage has."""
    sequences_of = {passage: _sequences(passage) for passage in set(passages)}
    wanted = set().union(*sequences_of.values())
    holders = defaultdict(list)  # of a sequence, the training passages that have it
    for number, passage in enumerate(set(training)):
        for sequence in _sequences(passage) & wanted:
            holders[sequence].append(number)
    shares = {}
    for passage, own in sequences_of.items():
        shared = Counter(number for sequence in own for number in holders.get(sequence, ()))
        shares[passage] = max(shared.values()) / len(own) if shared else 0.0
    return shares
