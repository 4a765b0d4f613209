"""Every option, declared once for the command line, the Python API and saved state.

`declare` has the machinery, and each other module has the options of one command. Nothing here
may import DuckDB or NumPy, because `--help` loads it all.
"""
