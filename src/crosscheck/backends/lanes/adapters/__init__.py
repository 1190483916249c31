"""What is particular to one CLI or output format: its `check`, `prepare` and `parse` functions."""
