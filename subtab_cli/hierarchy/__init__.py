"""Type abstraction hierarchies (TAHs), after CoBase: building, storing and editing them."""
