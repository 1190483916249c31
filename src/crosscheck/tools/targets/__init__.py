"""The file that `solve` makes a patch for or `create` writes, and its content in a model's reply."""
