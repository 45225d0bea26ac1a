"""Errors that are written for the user."""


class InputError(ValueError):
    """A mistake in a file, a parameter or a setting. The message gives the place and the remedy."""


class Unavailable(InputError):
    """The disk is at fault, and not the request, which may succeed later."""
