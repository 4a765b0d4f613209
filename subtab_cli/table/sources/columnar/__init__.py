"""Sources that come with types: Parquet, Arrow, data frames and DuckDB files."""
