"""The only code that starts processes, opens connections or runs git."""
