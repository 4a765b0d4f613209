"""Sources, stored types, and the scans that touch all rows."""
