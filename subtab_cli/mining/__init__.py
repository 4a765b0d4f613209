"""Bitsets, frequent itemsets, rules and information measures."""
