"""The work of `update_crosscheck`."""
