"""What part each column plays in its table."""
