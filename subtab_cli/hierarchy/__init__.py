"""Type abstraction hierarchies: building, editing, and widening conditions along them."""
