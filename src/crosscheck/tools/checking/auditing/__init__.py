"""`audit`: who judges, and what their scores come to."""
