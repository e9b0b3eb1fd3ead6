"""One package or file for each body; its name is the body's name in params.yaml."""
