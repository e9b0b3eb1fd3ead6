"""Intervals, effects and claims."""
