"""What each column is: its role, its semantic type, and whether it adds any information."""
