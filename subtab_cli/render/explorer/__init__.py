"""The lines of text that `subtab explore` draws. Keys, scrolling and state are in `tui/`."""
