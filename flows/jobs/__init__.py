"""One file a job. Each is imported for `--help`, so it imports `ml` and Polars only inside its functions."""
