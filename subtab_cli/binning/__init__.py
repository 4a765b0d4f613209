"""Bins: how a column's values are grouped, and tables whose cells are replaced by their bins."""
