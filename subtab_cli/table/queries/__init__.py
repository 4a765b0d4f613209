"""SQL that users write: `--where`, `--sql` and the conditions in a suite."""
