"""What the readers of delimited and drawn tables share: judging cells and the lines near them."""
