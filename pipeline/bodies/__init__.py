"""One module for each body; the module's name is the body's name in params.yaml."""
