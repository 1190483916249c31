"""The operations, in groups. A group's docstring is its heading in `--help`."""
