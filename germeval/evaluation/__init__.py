"""Scoring predictions against gold labels: from files, by cross-validation, and across thresholds."""
