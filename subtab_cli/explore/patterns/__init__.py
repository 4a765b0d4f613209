"""Patterns that are learned from the order in which an analyst puts them."""
