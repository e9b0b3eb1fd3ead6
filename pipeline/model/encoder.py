"""For users' bodies that import this name. The code is in `bodies/qanet/encoder.py`."""

from pipeline.bodies.qanet.encoder import *  # noqa: F403
