"""The commands that show and change how crosscheck is set up."""
