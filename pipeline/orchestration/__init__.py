"""Planning runs and carrying them out: DVC, processes, Ray and workspaces."""
