"""Guided tours of the segments of a table, after EDA4Sum."""
