"""ONIX for Books 2.1, 3.0 and 3.1, with reference or short tags: read, and written back with subjects."""
