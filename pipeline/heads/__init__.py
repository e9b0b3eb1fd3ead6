"""One module for each head; the module's name is the head's name in params.yaml."""
