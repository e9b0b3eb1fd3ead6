"""For users' bodies that import this name. The code is in `bodies/finetuned/hints.py`."""

from pipeline.bodies.finetuned.hints import *  # noqa: F403
