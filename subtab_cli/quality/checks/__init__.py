"""Checks on a batch of data: their file, how they are learned, and how they are enforced."""
