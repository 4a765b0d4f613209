"""What is wrong with a table: summaries, detectors, related columns and expectations."""
