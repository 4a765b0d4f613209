"""Cuts and category groups, and the table that they code."""
