"""One module per command. Its `app` is the command, and its docstring the line in `--help`."""
