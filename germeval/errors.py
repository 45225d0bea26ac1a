"""Errors that are written for the user."""


class InputError(ValueError):
    """A mistake in a file, a parameter or a setting. The message gives the place and the remedy."""
