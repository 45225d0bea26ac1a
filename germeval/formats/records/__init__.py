"""Records with keys: JSON Lines, Parquet and data frames."""
