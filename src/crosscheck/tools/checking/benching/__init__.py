"""`bench`: the goldens, and their runs."""
