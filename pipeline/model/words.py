"""For users' bodies that import this name. The code is in `bodies/qanet/words.py`."""

from pipeline.bodies.qanet.words import *  # noqa: F403
