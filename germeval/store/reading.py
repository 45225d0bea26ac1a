"""From the schema of a model file to the model."""

import numpy as np

from germeval.base_models.ensemble import KINDS, BaseModels
from germeval.base_models.lcn.branching import Branching
from germeval.base_models.lcn.node_views import Node, NodeViewClassifiers
from germeval.base_models.lcn.shared_views import SharedViewClassifiers
from germeval.base_models.lcn.weights import NodeWeights
from germeval.decision import HeldOut, Tuning
from germeval.features.channels import Channel, View
from germeval.features.dense import EncoderView
from germeval.features.reference import ReferenceView, Vocabulary
from germeval.features.tfidf import TermView
from germeval.features.vectors import VectorView
from germeval.formats import Remembered
from germeval.model import Model
from germeval.provenance import Provenance, Titles
from germeval.stacking.conditioning import Conditioner
from germeval.stacking.horizon import Horizon
from germeval.stacking.meta_features import MetaFeatures
from germeval.stacking.network import Network
from germeval.stacking.platt import PlattFeatures, Sigmoid
from germeval.stacking.stacker import Baseline, Stacker
from germeval.stacking.text_support import TextSupport
from germeval.store import schema
from germeval.taxonomy import Taxonomy
from germeval.text_profile import TextProfile


class NewerRelease(Exception):
    """The file holds something that this release does not know."""


def from_manifest(stored: schema.Manifest, titles: Titles | None) -> Model:
    taxonomy = Taxonomy.from_json(stored.taxonomy)
    classifiers = _classifiers(stored.classifiers, taxonomy, stored.recipe.learner.policy)
    states = [(kind, getattr(stored, kind.key)) for kind in KINDS]
    others = [kind.restore(state, taxonomy, classifiers.channels) for kind, state in states if state]
    base_models = BaseModels(classifiers, others)
    stacker = (
        _stacker(stored.stacker, taxonomy, base_models, stored.provenance.label_counts)
        if stored.stacker
        else None
    )
    tuning = Tuning(
        stored.threshold,
        stored.top_threshold,
        calibrated=stacker is not None,
        held_out=_held_out(stored.held_out),
        forward=_held_out(stored.forward),
        path_ends=stored.path_ends,
        unlabelled=_held_out(stored.unlabelled),
        refined=_held_out(stored.refined),
        lack_factors=stored.lack_factors,
    )
    return Model(
        taxonomy=taxonomy,
        recipe=stored.recipe,
        base_models=base_models,
        stacker=stacker,
        tuning=tuning,
        fingerprints=stored.fingerprints,
        titles=titles,
        main_rates=stored.main_rates,
        provenance=Provenance(**dict(stored.provenance)),
        remembered=Remembered(**dict(stored.remembered)),
        text_profile=TextProfile(**dict(stored.text_profile)) if stored.text_profile else None,
    )


def _classifiers(
    stored: schema.SharedViews | schema.NodeViews, taxonomy: Taxonomy, policy: str
) -> SharedViewClassifiers | NodeViewClassifiers:
    if isinstance(stored, schema.NodeViews):
        nodes = list(map(_node, stored.nodes))
        return NodeViewClassifiers(Branching.of(taxonomy, policy), nodes, _node(stored.top))
    tree, weights = stored.learned_tree, [NodeWeights(**dict(channel.weights)) for channel in stored.channels]
    branching = Branching.of(taxonomy, policy) if tree is None else Branching.from_edges(tree, len(taxonomy))
    channels = list(map(_channel, stored.channels))
    return SharedViewClassifiers(branching, channels, weights, stored.floor, stored.beam)


def _node(stored: schema.Channel | None) -> Node | None:
    return Node(_channel(stored), NodeWeights(**dict(stored.weights))) if stored else None


def _channel(stored: schema.Channel) -> Channel:
    return Channel(
        stored.name,
        {name: _view(view) for name, view in stored.views.items()},
        stored.least_known,
        stored.reads_body_apart,
    )


def _view(of: schema.View) -> View:
    if isinstance(of, schema.TermView):
        stopped = frozenset(of.stop_words)
        return TermView(
            of.settings, of.language, of.hashes, of.idf, of.unknown_idf, of.splits_scripts, stopped
        )
    if isinstance(of, schema.ReferenceView):
        vocabularies = [Vocabulary(v.block, v.hashes, v.idf, v.stop_words) for v in of.vocabularies]
        return ReferenceView(of.settings, vocabularies)
    if isinstance(of, schema.VectorView):
        return VectorView(of.settings, of.n_features, of.scale, of.centre, of.whitening)
    from germeval.encoding import refuse_unknown_download

    refuse_unknown_download(of.settings.model, of.revision)
    return EncoderView(of.settings, of.revision, of.centre, of.whitening)


def _stacker(
    stored: schema.Stacker, taxonomy: Taxonomy, base_models: BaseModels, counts: np.ndarray | None
) -> Stacker:
    of, known = stored.members, stored.horizon
    features: MetaFeatures | PlattFeatures
    members: list[Network | Sigmoid]
    if isinstance(of, schema.Networks):
        features = MetaFeatures.of(base_models, taxonomy, of.label_counts, of.n_documents, of.branches)
        members = [
            Network(np.vstack([_by_name(hidden, stored.inputs, features.names), output]))
            for hidden, output in zip(of.hidden_weights, of.output_weights, strict=True)
        ]
    else:
        features = PlattFeatures.fit(base_models, taxonomy)
        members = [
            Sigmoid(_by_name(coefficients, stored.inputs, features.names), offsets)
            for coefficients, offsets in zip(of.coefficients, of.offsets, strict=True)
        ]
    horizon = Horizon(**dict(known)) if known else None
    text_support = TextSupport(stored.least_known, stored.least_coverage)
    conditioner = (
        Conditioner(**dict(stored.conditioner))
        if stored.conditioner
        else Conditioner.from_counts(np.zeros(len(taxonomy), int) if counts is None else counts, taxonomy)
    )
    baseline = Baseline(**dict(stored.baseline)) if stored.baseline else None
    return Stacker(
        features, members, horizon, text_support, stored.lift, stored.hopeless, baseline, conditioner
    )


def _by_name(weights: np.ndarray, stored_names: list[str], names: list[str]) -> np.ndarray:
    """A row of weights for each of this release's inputs. One that the file lacks gets zeros."""
    row_of = {name: row for row, name in enumerate(names)}
    if not row_of.keys() >= set(stored_names):
        raise NewerRelease
    arranged = np.zeros((len(names), *weights.shape[1:]), weights.dtype)
    arranged[[row_of[name] for name in stored_names]] = weights
    return arranged


def _held_out(stored: schema.HeldOut | None) -> HeldOut | None:
    return HeldOut(**{name: part and part.matrix for name, part in stored}) if stored else None
