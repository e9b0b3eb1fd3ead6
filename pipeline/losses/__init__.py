"""One module for each loss; its name is the value of `training.loss` in params.yaml."""
