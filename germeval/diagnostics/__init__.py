"""What is wrong with a corpus, and which of its labels look doubtful."""
