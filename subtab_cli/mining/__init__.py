"""Frequent itemsets and association rules, mined on bitsets of rows."""
