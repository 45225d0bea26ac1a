"""Numbers in messages."""


def counted(number: int, singular: str, plural: str = "") -> str:
    """As in "1 document" and "2,000 documents". Give both forms where a verb follows, or an s will not do."""
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"
