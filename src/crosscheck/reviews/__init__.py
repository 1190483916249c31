"""The review pipeline, with a package per stage."""
