"""The migration from format 1, whose JSON wraps each object in the name of the class that it had."""

from collections.abc import Callable
from typing import Any

import numpy as np

from germeval.features.language import packaged_stop_list
from germeval.features.terms import hash_lines
from germeval.provenance import Titles

LABEL_INPUTS = (
    *("label.log_count", "label.log_share_of_parent", "constant"),
    *("label.is_top_level", "label.is_second_level", "label.depth", "label.is_leaf"),
)
CHANNEL_INPUTS = (
    *("path_probability", "share_of_level", "log_path_probability", "margin", "parent_margin"),
    *("best_sibling_margin", "best_child_margin", "cosine", "expected_labels", "known_features", "present"),
)
VOTE_INPUTS = (
    *("share", "nearest_with_label", "nearest_with_specific_label"),
    *("share_of_parent", "parent_share", "nearest", "total_weight"),
)
"""Format 1 knew the stacker's inputs by their order, which was this."""

KINDS = {
    "TermView": "terms",
    "ReferenceView": "sklearn",
    "EncoderView": "encoder",
    "InvertedIndex": "inverted",
    "DenseIndex": "dense",
    "NumberIndex": "numbers",
}

Json = dict[str, Any]


def migrate(manifest: Json, read_array: Callable[[str], np.ndarray]) -> tuple[Json, Titles | None]:
    """The manifest of format 2, with arrays in place of their names; and the titles that the file held."""
    model = _unwrapped(manifest["model"], read_array)
    scorer, tuning, newest = model["scorer"], model["tuning"], model["newest"]
    migrated = {
        "format": manifest["format"],
        "version": 2,
        "taxonomy": model["taxonomy"],
        "recipe": model["recipe"],
        "threshold": tuning["threshold"],
        "top_threshold": tuning["top_threshold"],
        "held_out": _held_out(tuning["held_out"], tuning["held_out_truth"]),
        "forward": newest and _held_out(newest["probabilities"], newest["truth"]),
        **(_margin_scorer(scorer) if "nodes" in scorer else _probability_scorer(scorer, newest)),
    }
    members = migrated["stacker"]["members"] if migrated["stacker"] else {}
    migrated["provenance"] = {
        "n_documents": members.get("n_documents") or len(model["ids"]) or None,
        "label_counts": members.get("label_counts"),
    }
    return migrated, Titles(model["ids"], model["titles"]) if model["ids"] else None


def _unwrapped(stored: Any, read_array: Callable[[str], np.ndarray]) -> Any:
    if isinstance(stored, list):
        return [_unwrapped(item, read_array) for item in stored]
    if not isinstance(stored, dict):
        return stored
    ((name, content),) = stored.items()
    if name == "array":
        return read_array(f"arrays/{content}.npy")
    if name == "sparse":
        return dict(zip(("data", "indices", "indptr", "shape"), _unwrapped(content, read_array), strict=True))
    if name in ("Taxonomy", "Recipe", "ViewSettings", "Block"):
        return content
    parts = {key: _unwrapped(item, read_array) for key, item in content.items()}
    if name == "TermView":
        parts["splits_scripts"] = False
        if parts["settings"].get("stop_words"):  # The file has no list, and the installed one was used.
            parts["stop_words"] = sorted(packaged_stop_list(parts["language"]))
    if name == "Vocabulary":
        parts["hashes"] = hash_lines(parts.pop("terms").split("\n"))
    return parts | {"kind": KINDS[name]} if name in KINDS else parts


def _held_out(probabilities: Json | None, truth: Json | None) -> Json | None:
    """What the text alone supported is not known, so every label counts."""
    if probabilities is None:
        return None
    text_support = probabilities | {"data": np.ones(len(probabilities["data"]), bool)}
    return {"probabilities": probabilities, "text_support": text_support, "truth": truth}


def _margin_scorer(scorer: Json) -> Json:
    top, *nodes = (n and n["channel"] | {"weights": n["weights"]} for n in [scorer["top"], *scorer["nodes"]])
    return {"classifiers": {"kind": "node_views", "nodes": nodes, "top": top}, "voters": [], "stacker": None}


def _probability_scorer(scorer: Json, newest: Json | None) -> Json:
    base, layout, members = (
        scorer["witnesses"],
        scorer["calibrator"]["layout"],
        scorer["calibrator"]["members"],
    )
    channels = [
        of | {"weights": weights} for of, weights in zip(base["channels"], base["weights"], strict=True)
    ]
    names = [channel["name"] for channel in channels]
    voters = [of | {"channel": names[of["channel"]], "labels": of["ballots"]} for of in base["voters"]]
    stacker = (
        _networks(layout, members, names, voters) if "label_inputs" in layout else _sigmoids(members, names)
    )
    # A horizon of 0 leaves the probabilities as they were, and still tells new titles from the backlist.
    horizon = newest and {"end": newest["since"], "usual": 0, "longest": 0, "slope": 1, "intercept": 0}
    return {
        "classifiers": {"kind": "shared_views", "channels": channels, "floor": base["floor"]},
        "voters": voters,
        "stacker": stacker | {"horizon": horizon, "least_known": 0, "least_coverage": 0},
    }


def _networks(layout: Json, members: list[Json], channels: list[str], voters: list[Json]) -> Json:
    numbers = layout["branch_of_label"]
    branches = np.argsort(numbers, kind="stable")[np.count_nonzero(numbers < 0) :]
    voter_names = [f"view.{of['view']}" if of["view"] else f"names.{of['channel']}" for of in voters]
    inputs = [
        *LABEL_INPUTS,
        *(
            f"{of}.{branch}"
            for of in ("label.under_branch", "document.branch")
            for branch in range(len(branches))
        ),
        *(f"channel.{name}.{of}" for name in channels for of in CHANNEL_INPUTS),
        *(f"votes.{name}.{of}" for name in voter_names for of in VOTE_INPUTS),
    ]
    networks = {
        "kind": "networks",
        # The first input was log(1 + count) / 3 - 1, and the parent of a top-level label was the corpus.
        "label_counts": np.rint(np.expm1(3 * (layout["label_inputs"][:, 0].astype(float) + 1))).astype(
            np.int64
        ),
        "n_documents": int(layout["parent_counts"][0]),
        "branches": branches,
        "hidden_weights": [member["weights"][:-1] for member in members],
        "output_weights": [member["weights"][-1] for member in members],
    }
    return {"inputs": inputs, "members": networks}


def _sigmoids(members: list[Json], channels: list[str]) -> Json:
    sigmoids = {key: [member[key] for member in members] for key in ("coefficients", "offsets")}
    inputs = [f"channel.{name}.{of}" for of in ("margin", "present") for name in channels]
    return {"inputs": inputs, "members": {"kind": "sigmoids", **sigmoids}}
