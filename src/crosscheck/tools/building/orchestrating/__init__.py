"""`orchestrate`: plans a graph of subtasks, routes them, runs them and recombines."""
