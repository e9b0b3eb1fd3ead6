"""One module for each optimizer; its name is the value of `training.optimizer` in params.yaml."""
