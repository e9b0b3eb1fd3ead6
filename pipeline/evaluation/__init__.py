"""Measuring a model: its run record, its labels and its speed."""
