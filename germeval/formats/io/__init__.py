"""Bytes in and out: files, text encodings, XML and temporary storage."""
