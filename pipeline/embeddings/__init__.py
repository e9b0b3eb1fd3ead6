"""Frozen inputs: word vectors and the encoder cache."""

NO_ENCODER = "none"  # the role of a model without one
