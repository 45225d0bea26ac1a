"""Why a document got its labels."""
