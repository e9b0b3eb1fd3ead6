"""Tables, intervals and pages from run records. Never imports torch."""
