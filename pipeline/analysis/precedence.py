"""The order in which to name what differs between two models: the weightiest first."""

from pipeline.config.parameters import Differences

# A key takes the place of the first of these that it starts with. Training data and weights,
# which are no keys of params.yaml, stand at None.
_ORDER = (
    *("network.body", "network.pretrained", "encoder", "vectors", "data", "training.share", None),
    *("network.heads", "network.constants", "numbers", "training.practice", "training.epochs"),
    *("network", "limits", "training.", "code"),
)


def weightiest_first(differs: Differences) -> Differences:
    """By how much such a change tends to move a score. Nothing is measured for it."""

    def place(key: str) -> int:
        starts = (at for at, start in enumerate(_ORDER) if start and key.startswith(start))
        return next(starts, _ORDER.index(None))

    return {key: differs[key] for key in sorted(differs, key=place)}
