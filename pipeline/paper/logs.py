"""The authors' scores on all of dev after each epoch, to set our runs beside theirs.

They are from the files `metrics_epoch_*.json` in the repository tohlsen/OsCar on GitHub.
docs/reproducing.md says how sure it is that each log is that of the paper's model.
"""

from typing import NamedTuple

import numpy as np

BATCH_SIZE = 16
# Our extractor labels a few more questions than theirs, so a run as long has a few more steps.
_SAME_LENGTH = 1.05


class Log(NamedTuple):
    questions: int  # those of the train set that it had a label for
    steps_an_epoch: int
    em: tuple[float, ...]
    f1: tuple[float, ...]
    restarts: tuple[int, ...] = ()  # the first epoch after each

    def is_dip(self, epoch: int) -> bool:
        """After a restart their scores collapsed, and took some epochs to get back."""
        restart = max((own for own in self.restarts if own <= epoch), default=None)
        return restart is not None and max(self.f1[restart - 1 : epoch]) < self.f1[restart - 2]

    def curve(self, metric: str = "f1") -> dict[int, float]:
        """The score by the number of steps, without the dips."""
        scores = enumerate(getattr(self, metric), start=1)
        return {at * self.steps_an_epoch: score for at, score in scores if not self.is_dip(at)}

    def score_after(self, steps: float, metric: str = "f1") -> float | None:
        """Interpolated in the logarithm of the steps. None where the log does not reach."""
        curve = self.curve(metric)
        if not min(curve) <= steps <= _SAME_LENGTH * max(curve):
            return None
        return float(np.interp(np.log(steps), np.log(list(curve)), list(curve.values())))


# The BiLSTM counter's log is not public. A BERT row has the reader of the row without BERT.
# fmt: off
LOGS = {
    "simple_baseline": Log(  # out/baseline_simple_10
        questions=65_652,
        steps_an_epoch=4_158,
        em=(18.67, 24.26, 26.86, 29.21, 30.34, 31.38, 32.10, 32.73, 33.29, 33.69),
        f1=(21.28, 26.91, 29.32, 31.68, 32.97, 33.88, 34.69, 35.46, 36.11, 36.48),
    ),
    "simple_ne": Log(  # out/rc_baseline_simple_v3
        questions=67_342,
        steps_an_epoch=4_265,
        em=(19.03, 23.62, 28.61, 30.00, 31.69, 32.78, 34.97, 35.55, 36.40, 37.50),
        f1=(21.62, 26.11, 30.95, 32.54, 34.20, 35.35, 37.44, 38.19, 39.07, 40.30),
    ),
    "simple_bert": Log(  # out/bert_simple_10
        questions=65_652,
        steps_an_epoch=4_158,
        em=(21.57, 25.64, 29.02, 31.01, 33.32, 34.45, 35.14, 35.56, 36.18, 36.69),
        f1=(24.14, 28.15, 31.73, 33.76, 36.10, 37.29, 37.95, 38.49, 39.26, 39.77),
    ),
    "simple_ne_bert": Log(  # out/rc_bert_simple_v3
        questions=67_342,
        steps_an_epoch=4_265,
        em=(21.67, 26.24, 30.25, 33.25, 34.85, 35.94, 36.61, 37.42, 38.21, 39.16),
        f1=(24.23, 28.87, 32.89, 35.94, 37.43, 38.51, 39.25, 40.23, 40.98, 41.82),
    ),
    "naqanet": Log(  # out/baseline
        questions=68_937,
        steps_an_epoch=4_366,
        em=(18.41, 22.41, 24.69, 26.63, 30.14, 31.83, 33.58, 34.55, 35.47, 37.25),
        f1=(21.36, 24.99, 27.13, 29.18, 32.69, 34.48, 36.14, 37.22, 38.24, 40.00),
    ),
    "cnaqanet": Log(  # out/rc_bert_full_v3
        questions=70_173,
        steps_an_epoch=4_444,
        em=(
            19.90, 24.84, 29.98, 32.06, 34.73, 36.07, 37.32, 38.38, 38.79, 23.82, 38.34, 40.54,
            41.58, 42.30, 42.39, 42.67, 43.19, 43.98, 44.36, 44.61, 45.51, 45.85, 1.09, 23.30,
            38.80, 44.22, 46.32, 47.28, 47.76, 47.73, 47.69, 47.87, 48.26, 48.21, 48.51, 1.36,
            23.53, 40.08, 45.63, 48.09, 49.18, 49.44, 49.62, 49.61, 49.84, 49.90, 2.13, 24.58,
            40.76, 46.90, 49.29, 49.94, 50.25, 50.49, 50.35, 50.44, 50.82, 50.63, 2.32, 24.05,
            41.20, 46.08, 48.26, 49.39, 50.23, 50.52,
        ),
        f1=(
            23.02, 27.45, 32.56, 34.64, 37.57, 39.01, 40.41, 41.45, 42.02, 27.14, 41.26, 43.40,
            44.34, 45.00, 45.19, 45.45, 45.90, 46.64, 47.06, 47.27, 48.17, 48.59, 4.45, 26.18,
            41.38, 46.81, 49.04, 50.00, 50.54, 50.55, 50.60, 50.82, 51.17, 51.09, 51.55, 4.63,
            26.48, 43.02, 48.53, 50.97, 52.09, 52.29, 52.46, 52.57, 52.72, 52.88, 4.83, 27.36,
            43.58, 49.73, 52.10, 52.84, 53.19, 53.38, 53.20, 53.39, 53.75, 53.59, 5.63, 26.95,
            44.18, 48.96, 51.18, 52.39, 53.15, 53.49,
        ),
        restarts=(10, 23, 36, 47, 59),
    ),
}
# fmt: on
