"""Documents and labels as vectors in one learned space."""
