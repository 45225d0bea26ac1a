"""From margins to probabilities."""
