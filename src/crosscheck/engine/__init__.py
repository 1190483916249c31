"""What every operation stands on: the Run, its limits and the operation decorator."""
