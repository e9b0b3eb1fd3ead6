"""The `report` stage, for the models under `further`."""

from functools import partial

from stages._stage import launch
from stages.report import main

if __name__ == "__main__":
    launch(partial(main, further=True))
