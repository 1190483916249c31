"""The review pipeline, one module per stage."""
