"""Grouping reports that have one cause, with no model."""
