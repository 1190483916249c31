"""What the user and the project have configured."""
