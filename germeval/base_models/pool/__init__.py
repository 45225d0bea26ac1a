"""Learning from unlabelled documents: their neighbour graph, the labels' names, and a regression on both."""
