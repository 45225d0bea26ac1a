"""Numbers in messages."""

from collections import Counter

_N_LISTED_CAUSES = 10


def counted(number: int, singular: str, plural: str = "") -> str:
    """As in "1 document" and "2,000 documents". Give both forms where a verb follows, or an s will not do."""
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def commonest(causes: Counter[str]) -> list[tuple[str, int]]:
    """Clauses to follow "because", with their counts. The rarest are summed, so that the counts add up."""
    ranked = causes.most_common()
    listed, others = ranked[:_N_LISTED_CAUSES], ranked[_N_LISTED_CAUSES:]
    if len(others) < 2:
        return ranked
    return [*listed, (f"of {len(others):,} other causes", sum(n for _, n in others))]
