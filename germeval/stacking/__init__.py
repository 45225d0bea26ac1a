"""From what the base models say about each candidate label to its probability."""
