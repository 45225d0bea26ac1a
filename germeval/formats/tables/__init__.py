"""Tables of documents and predictions, whichever file holds them."""
