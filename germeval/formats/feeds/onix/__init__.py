"""ONIX for Books 2.1, 3.0 and 3.1, with reference or short tags: read, and written back with subjects."""

from germeval.formats.feeds.onix.reading import read_onix
from germeval.formats.feeds.onix.writing import OnixWriter

__all__ = ["OnixWriter", "read_onix"]
