"""Guided exploration: tours of segments, and patterns learned from a user's rankings."""
