"""Lets a panelist use `fetch` and `verify` before it answers."""
