"""Accepting the sure documents, queueing the rest, and taking back an editor's verdicts."""
