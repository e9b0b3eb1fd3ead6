"""One module for each way to find numbers; its name is an `extractor` in params.yaml."""
