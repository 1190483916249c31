"""Findings as other tools write them."""
