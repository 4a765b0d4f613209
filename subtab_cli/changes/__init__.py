"""What changed between two tables: their schemas, their columns' values, and their rows."""
