"""Sending each reviewer its parts, and reading what comes back."""
