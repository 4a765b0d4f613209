"""Converting a source's columns to their stored types, without changing any value."""
