"""Databases: SQLite and DuckDB files, PostgreSQL, and any other server with an ADBC driver."""
