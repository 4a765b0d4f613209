"""Reading files, streams and frames as tables. `read.py` is the way in."""
