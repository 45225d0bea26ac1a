"""The labels' names, matched in the text."""
