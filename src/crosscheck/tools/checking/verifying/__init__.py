"""`verify`: the kinds of check, which `solve` and `bench` use too."""
