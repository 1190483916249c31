"""`solve`: the attempts, their verifier and the patch."""
