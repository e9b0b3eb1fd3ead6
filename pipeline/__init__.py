"""The library behind the `cnaqanet` command and its DVC stages."""
