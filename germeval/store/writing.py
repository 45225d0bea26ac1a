"""From a model to the schema of its file."""

from typing import Any

from germeval.base_models.lcn.node_views import Node, NodeViewClassifiers
from germeval.base_models.lcn.shared_views import SharedViewClassifiers
from germeval.base_models.pool.model import Pool
from germeval.model import Model
from germeval.stacking.meta_features import MetaFeatures
from germeval.stacking.network import Network
from germeval.stacking.platt import Sigmoid
from germeval.stacking.stacker import Stacker
from germeval.store import schema


def to_manifest(model: Model) -> schema.Manifest:
    """The schema takes from each object the attributes that it names, and leaves the others."""
    # Only a pool reads the notes, and the page trains the next model under the stored taxonomy.
    notes = model.taxonomy.notes if model.base_models.find(Pool) else ()
    arranged = {
        "format": schema.FORMAT,
        "version": schema.VERSION,
        "taxonomy": model.taxonomy.to_json() | {"notes": notes},
        "classifiers": _classifiers(model.base_models.classifiers),
        "stacker": model.stacker and _stacker(model.stacker),
        **{base_model.key: base_model.state() for base_model in model.base_models.others},
    }
    return schema.Manifest.model_validate(vars(model) | vars(model.tuning) | arranged)


def _classifiers(classifiers: SharedViewClassifiers | NodeViewClassifiers) -> dict[str, Any]:
    if isinstance(classifiers, NodeViewClassifiers):
        top, *nodes = (node and _node(node) for node in (classifiers.top, *classifiers.nodes))
        return {"kind": "node_views", "nodes": nodes, "top": top}
    branching = classifiers.branching
    return vars(classifiers) | {
        "kind": "shared_views",
        "channels": [_node(node) for node in map(Node, classifiers.channels, classifiers.weights)],
        "learned_tree": branching.edges if branching.has_hidden else None,
    }


def _node(node: Node) -> dict[str, Any]:
    return vars(node.channel) | {"weights": node.weights}


def _stacker(stacker: Stacker) -> dict[str, Any]:
    features = stacker.meta_features
    if isinstance(features, MetaFeatures):
        networks = [member for member in stacker.members if isinstance(member, Network)]
        members = vars(features) | {
            "kind": "networks",
            "hidden_weights": [network.weights[:-1] for network in networks],
            "output_weights": [network.weights[-1] for network in networks],
        }
    else:
        sigmoids = [member for member in stacker.members if isinstance(member, Sigmoid)]
        members = {
            "kind": "sigmoids",
            "coefficients": [member.coefficients for member in sigmoids],
            "offsets": [member.offsets for member in sigmoids],
        }
    arranged = {"inputs": features.names, "members": members, "hopeless": stacker.cascade_below}
    return vars(stacker) | vars(stacker.text_support) | arranged
