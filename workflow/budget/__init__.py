"""`aerial run --budget` and `aerial plan --budget`."""
