"""Columns, their kinds, and the formats in which text spells values."""
