"""The outside world as the tests and the benchmark see it: a model server on loopback and real repositories."""
