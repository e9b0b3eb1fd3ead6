"""Using a trained model: run records and predictions."""
