"""One module for each schedule; its name is the value of `training.decay` in params.yaml."""
