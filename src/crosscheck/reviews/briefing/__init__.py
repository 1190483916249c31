"""What reviewers are told: the kind of review, its lenses and its background."""
