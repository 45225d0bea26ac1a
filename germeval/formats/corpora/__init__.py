"""The formats of research corpora and of other classifiers."""
