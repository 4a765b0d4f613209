"""Parquet files that are scanned in place, and results that are staged as such files."""
