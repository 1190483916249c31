"""A small repository with real bugs, and sample replies to review it with."""
