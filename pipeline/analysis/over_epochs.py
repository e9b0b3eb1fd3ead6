"""A contrast after each epoch, since an effect can depend on how long the models train."""

import pandas as pd
from scipy import special

from pipeline.analysis.run_facts import picked_epoch_aside
from pipeline.analysis.stats.contrast import Contrast

_FEWEST_EPOCHS = 3  # for a trend


def curve_of(contrast: Contrast) -> pd.Series | None:
    """F1 by epoch on the questions that pick the epoch, as far as every one of its runs got."""
    records = [record for result in contrast.weights for record in result.records]
    if len({picked_epoch_aside(record) for record in records}) != 1:
        return None
    curve = sum(weight * result.f1_by_epoch for result, weight in contrast.weights.items())
    assert isinstance(curve, pd.Series)
    return curve.dropna() if curve.count() > 1 else None


def late_change(curve: pd.Series, within: float) -> float | None:
    """How far a line through the later half of the curve rises, if that is still moving.

    It is where the slope is clear of the curve's scatter at 95%, and the rise is at least half of
    the smallest difference that matters.
    """
    late = curve.tail(max(_FEWEST_EPOCHS, (len(curve) + 1) // 2))
    if len(late) < _FEWEST_EPOCHS:
        return None
    epochs, scores = late.index.to_numpy() - late.index.to_numpy().mean(), late - late.mean()
    slope = epochs @ scores / (epochs @ epochs)
    scatter = ((scores - slope * epochs) ** 2).sum() / (len(late) - 2)
    margin = special.stdtrit(len(late) - 2, 0.975) * (scatter / (epochs @ epochs)) ** 0.5
    rise = float(slope * (len(late) - 1))
    return rise if abs(slope) > margin and abs(rise) >= within / 2 else None
