"""Living with a checks file: learning it from history, updating it and exporting it."""
