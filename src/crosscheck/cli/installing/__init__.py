"""`crosscheck install`: registers the server and the skills with a host."""
