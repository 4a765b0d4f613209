"""Bins: the labelled groups into which a column's values fall, and the ways to choose them."""

from subtab_cli.options.shared import BIN_COUNT as BIN_COUNT
