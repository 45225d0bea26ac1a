"""What an editor decided on a title, and which of several verdicts stands. Nothing here reads a file."""
