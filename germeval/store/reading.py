"""From the schema of a model file to the model."""

import numpy as np
from scipy.sparse import csr_array

from germeval.base_models.embedding.joint import JointEmbedding
from germeval.base_models.embedding.label_index import LabelIndex
from germeval.base_models.lcn.branching import Branching
from germeval.base_models.lcn.node_views import Node, NodeViewClassifiers
from germeval.base_models.lcn.shared_views import SharedViewClassifiers
from germeval.base_models.lcn.weights import NodeWeights
from germeval.base_models.lexical.matcher import NameMatcher
from germeval.base_models.lexical.names import NameIndex
from germeval.base_models.lexical.stems import StemTable
from germeval.base_models.neighbours.indexes import DenseIndex, Index, InvertedIndex, NumberIndex
from germeval.base_models.neighbours.votes import Voter
from germeval.decision import HeldOut, Tuning
from germeval.features.channels import Channel, View
from germeval.features.dense import EncoderView
from germeval.features.reference import ReferenceView, Vocabulary
from germeval.features.tfidf import TermView
from germeval.features.vectors import VectorView
from germeval.formats.options import Remembered
from germeval.model import Model
from germeval.provenance import Provenance, Titles
from germeval.stacking.base_models import BaseModels
from germeval.stacking.horizon import Horizon
from germeval.stacking.meta_features import MetaFeatures
from germeval.stacking.network import Network
from germeval.stacking.platt import PlattFeatures, Sigmoid
from germeval.stacking.stacker import Stacker
from germeval.stacking.text_support import TextSupport
from germeval.store import schema
from germeval.taxonomy import Taxonomy
from germeval.text_profile import TextProfile


class NewerRelease(Exception):
    """The file holds something that this release does not know."""


def from_manifest(stored: schema.Manifest, titles: Titles | None) -> Model:
    taxonomy = Taxonomy.from_json(stored.taxonomy)
    classifiers = _classifiers(stored.classifiers, taxonomy, stored.recipe.learner.policy)
    channel_names = [channel.name for channel in classifiers.channels]
    voters = [
        Voter(
            of.view, channel_names.index(of.channel), of.k, _index(of.index), _sparse(of.labels), of.channel
        )
        for of in stored.voters
    ]
    matcher = _matcher(stored.matcher, taxonomy) if stored.matcher else None
    base_models = BaseModels(
        classifiers, voters, matcher, _embedding(stored.embedding) if stored.embedding else None
    )
    stacker = _stacker(stored.stacker, taxonomy, base_models) if stored.stacker else None
    tuning = Tuning(
        stored.threshold,
        stored.top_threshold,
        calibrated=stacker is not None,
        held_out=_held_out(stored.held_out),
        forward=_held_out(stored.forward),
        path_ends=stored.path_ends,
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


def _sparse(stored: schema.Sparse) -> csr_array:
    return csr_array((stored.data, stored.indices, stored.indptr), shape=stored.shape)


def _classifiers(
    stored: schema.SharedViews | schema.NodeViews, taxonomy: Taxonomy, policy: str
) -> SharedViewClassifiers | NodeViewClassifiers:
    if isinstance(stored, schema.NodeViews):
        nodes = list(map(_node, stored.nodes))
        return NodeViewClassifiers(Branching.of(taxonomy, policy), nodes, _node(stored.top))
    tree, weights = stored.learned_tree, [_weights(channel.weights) for channel in stored.channels]
    branching = Branching.of(taxonomy, policy) if tree is None else Branching.from_edges(tree, len(taxonomy))
    channels = list(map(_channel, stored.channels))
    return SharedViewClassifiers(branching, channels, weights, stored.floor, stored.beam)


def _node(stored: schema.Channel | None) -> Node | None:
    return Node(_channel(stored), _weights(stored.weights)) if stored else None


def _channel(stored: schema.Channel) -> Channel:
    return Channel(stored.name, {name: _view(view) for name, view in stored.views.items()})


def _weights(of: schema.Weights) -> NodeWeights:
    return NodeWeights(of.first_block, of.blocks, of.present, of.weights, of.scales, of.biases, of.norms)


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


def _index(stored: schema.InvertedIndex | schema.DenseIndex | schema.NumberIndex) -> Index:
    if isinstance(stored, schema.InvertedIndex):
        postings = stored.postings.model_copy(update={"data": stored.postings.data.astype(np.float32)})
        return InvertedIndex(stored.first_column, _sparse(postings))
    if isinstance(stored, schema.DenseIndex):
        return DenseIndex(stored.first_column, stored.vectors)
    return NumberIndex(stored.settings, stored.numbers, stored.items)


def _matcher(of: schema.NameMatcher, taxonomy: Taxonomy) -> NameMatcher:
    index = NameIndex(
        StemTable(of.slots, of.n_stems), of.labels, of.first_word, of.stems, of.hashes, of.lengths
    )
    return NameMatcher(index, taxonomy.lineage, of.label_counts, of.n_matches, of.n_right)


def _embedding(of: schema.JointEmbedding) -> JointEmbedding:
    index = LabelIndex(of.label_vectors, of.index.centres, of.index.cells) if of.index else None
    return JointEmbedding(of.term_vectors, of.label_vectors, _sparse(of.name_terms), index)


def _stacker(stored: schema.Stacker, taxonomy: Taxonomy, base_models: BaseModels) -> Stacker:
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
    horizon = Horizon(known.end, known.usual, known.longest, known.slope, known.intercept) if known else None
    text_support = TextSupport(stored.least_known, stored.least_coverage)
    return Stacker(features, members, horizon, text_support, stored.lift, stored.hopeless)


def _by_name(weights: np.ndarray, stored_names: list[str], names: list[str]) -> np.ndarray:
    """A row of weights for each of this release's inputs. One that the file lacks gets zeros."""
    row_of = {name: row for row, name in enumerate(names)}
    if not row_of.keys() >= set(stored_names):
        raise NewerRelease
    arranged = np.zeros((len(names), *weights.shape[1:]), weights.dtype)
    arranged[[row_of[name] for name in stored_names]] = weights
    return arranged


def _held_out(stored: schema.HeldOut | None) -> HeldOut | None:
    if stored is None:
        return None
    return HeldOut(_sparse(stored.probabilities), _sparse(stored.text_support), _sparse(stored.truth))
