"""Reading files, streams and data frames as tables. `read.py` is the entry point."""
