"""Small, informative sub-tables (SubTab)."""
