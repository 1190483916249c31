"""What earlier reviews found, and what the user decided about it."""
