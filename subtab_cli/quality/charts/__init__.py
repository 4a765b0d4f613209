"""What the HTML report shows: axes, the views made of them, and their exact counts."""
