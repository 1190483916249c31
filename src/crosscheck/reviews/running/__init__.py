"""Runs the code under review in the sandbox: its tests, and scripts that reproduce findings. Loaded only then."""
