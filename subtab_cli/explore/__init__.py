"""Guided exploration: tours of segments, and patterns learned from feedback."""
