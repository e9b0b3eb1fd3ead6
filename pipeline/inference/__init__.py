"""Saved models, and answering new questions with them."""
