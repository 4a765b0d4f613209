"""Every pass over all rows of a table. Each runs alike here and on a cluster."""
