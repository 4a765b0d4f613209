"""The HTML report of a profile: one page with its own scripts, styles and counts."""
