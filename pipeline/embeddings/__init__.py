"""Frozen inputs: word vectors and the encoder cache."""
