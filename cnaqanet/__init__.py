"""Ablations of NAQANet on DROP, from Python. docs/using-a-model.md describes each call."""

from cnaqanet._answers import load_model, score
from cnaqanet._launch import UserError
from cnaqanet._workspace import Workspace

__all__ = ["UserError", "Workspace", "load_model", "score"]
