"""Views of a document: from its fields to sparse vectors."""
