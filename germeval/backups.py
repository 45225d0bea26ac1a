"""Numbered backups of files that must not be lost: an editor's work, and models."""

import re
from pathlib import Path


def back_up(path: Path) -> Path:
    """Move a file to the next numbered name beside it, and return that."""
    # The gap that a deleted backup leaves is not filled, so the highest number is always the latest.
    numbered = re.compile(rf"{re.escape(path.stem)}\.backup-(\d+){re.escape(path.suffix)}", re.IGNORECASE)
    taken = [int(found[1]) for other in path.parent.iterdir() if (found := numbered.fullmatch(other.name))]
    backup = path.with_name(f"{path.stem}.backup-{max(taken, default=0) + 1}{path.suffix}")
    return path.rename(backup)
