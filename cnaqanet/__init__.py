"""Ablations of NAQANet on DROP. The work is done in `pipeline`."""
