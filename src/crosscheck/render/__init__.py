"""Results as text. Every view is a pure function of a result."""
