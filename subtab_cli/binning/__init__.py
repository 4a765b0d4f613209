"""Cuts and category groups, and the table that they code."""

#: How many ranges a column of numbers gets by default.
BIN_COUNT = 5
