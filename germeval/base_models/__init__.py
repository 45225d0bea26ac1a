"""The models whose predictions the stacker weighs."""
