"""Tables that a program drew for people to read, which are rewritten as CSV."""
