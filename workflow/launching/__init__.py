"""`aerial run`: from the command line to Snakemake's jobs, and their news back to the user."""
