"""Excel workbooks: reading them, writing new ones, and adding columns to a copy."""
