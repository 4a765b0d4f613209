"""Delta Lake and Iceberg tables, whose logs say which of their files and rows count."""
