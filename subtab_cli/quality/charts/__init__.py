"""What the HTML report shows: axes, the charts made of them, and their exact counts."""
