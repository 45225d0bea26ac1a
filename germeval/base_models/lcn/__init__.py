"""Local classifiers per node: the learners, their weights, and the walk over the taxonomy."""
