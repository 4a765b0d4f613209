"""Which rows are in the seeded sample, and its cells as arrays."""
