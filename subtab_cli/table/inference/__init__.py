"""Finding out which text columns hold numbers, truth values or dates."""
