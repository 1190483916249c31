"""`create` and `create_cheap`: other operations as stages, between the documents and the target file."""
