"""Runs a command that nobody has vouched for, on the system's own isolation."""
