"""What `subtab explore` asks of an open table. Its screen is in `tui/`."""
