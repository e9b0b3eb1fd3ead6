"""Running stages: DVC, side-by-side jobs and Ray."""
