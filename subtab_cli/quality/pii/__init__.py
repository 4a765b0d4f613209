"""Finding personal data and secrets, whose values belong in no checks file and no log."""
