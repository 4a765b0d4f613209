"""Checks on a batch of data: their kinds, their file and how they run. `suggest` learns them."""
