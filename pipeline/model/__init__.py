"""The network: one body and its heads."""
