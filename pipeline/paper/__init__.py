"""Figures that are the authors' and not ours: those that they printed, and those in their logs."""
