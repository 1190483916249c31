"""What crosscheck keeps between calls."""
