"""The parameters file, the catalogue of models, and designs."""
