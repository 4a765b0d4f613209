"""Running SQL: the local engine, the relations that it scans, and its errors."""
