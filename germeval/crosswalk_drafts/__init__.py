"""A first crosswalk from a model's labels to the codes of a scheme, for an editor to correct."""

from germeval.crosswalk_drafts.drafting import draft_crosswalk

__all__ = ["draft_crosswalk"]
