"""The probability that each cell is wrong, from evidence on its value, its row and its column."""
