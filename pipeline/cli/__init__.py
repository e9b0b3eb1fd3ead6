"""The `cnaqanet` command."""
