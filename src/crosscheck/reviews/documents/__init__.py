"""A Review as a document. Each is a pure function of it."""
