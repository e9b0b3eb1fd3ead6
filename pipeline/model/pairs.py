"""For users' bodies that import this name. The code is in `bodies/finetuned/pairs.py`."""

from pipeline.bodies.finetuned.pairs import *  # noqa: F403
