"""Indexes of the training documents and label names, and the votes of the nearest ones."""
