"""Terminal views. An operation in `tools/<group>/<module>.py` is shown by `show_<name>` in `<module>.py` here."""
