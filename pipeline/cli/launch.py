"""Runs this copy of the code, for a `cnaqanet` command that an earlier release installed."""

from pipeline.cli.app import run_app as main

__all__ = ["main"]
