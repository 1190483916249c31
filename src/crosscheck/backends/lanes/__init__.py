"""Agent CLIs and linters, each described by a manifest."""
