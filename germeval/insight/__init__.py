"""What people want to know about a corpus, a model and its labels."""
