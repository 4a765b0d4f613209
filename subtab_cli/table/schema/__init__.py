"""Columns, their kinds, and the text formats of numbers, dates and booleans."""
