"""Running scans on a Dask cluster. This needs the `cluster` extra."""
