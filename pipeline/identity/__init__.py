"""Code digests and provenance: what "the same run" means."""
