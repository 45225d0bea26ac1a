"""From a model to the schema of its file."""

import numpy as np
from scipy.sparse import csr_array

from germeval.base_models.embedding.joint import JointEmbedding
from germeval.base_models.lcn.node_views import Node, NodeViewClassifiers
from germeval.base_models.lcn.shared_views import SharedViewClassifiers
from germeval.base_models.lcn.weights import NodeWeights
from germeval.base_models.lexical.matcher import NameMatcher
from germeval.base_models.neighbours.indexes import DenseIndex, Index, InvertedIndex, NumberIndex
from germeval.base_models.neighbours.votes import Voter
from germeval.decision import HeldOut
from germeval.features.channels import Channel, View
from germeval.features.dense import EncoderView
from germeval.features.reference import ReferenceView
from germeval.features.tfidf import TermView
from germeval.features.vectors import VectorView
from germeval.model import Model
from germeval.stacking.meta_features import MetaFeatures
from germeval.stacking.network import Network
from germeval.stacking.platt import Sigmoid
from germeval.stacking.stacker import Stacker
from germeval.store import schema


def to_manifest(model: Model) -> schema.Manifest:
    tuning = model.tuning
    return schema.Manifest(
        format="germeval-model",
        version=schema.VERSION,
        taxonomy=model.taxonomy.to_json(),
        recipe=model.recipe,
        classifiers=_classifiers(model.base_models.classifiers),
        voters=list(map(_voter, model.base_models.voters)),
        matcher=_matcher(model.base_models.matcher) if model.base_models.matcher else None,
        embedding=_embedding(model.base_models.embedding) if model.base_models.embedding else None,
        stacker=_stacker(model.stacker) if model.stacker else None,
        threshold=tuning.threshold,
        top_threshold=tuning.top_threshold,
        held_out=_held_out(tuning.held_out),
        forward=_held_out(tuning.forward),
        fingerprints=model.fingerprints,
        path_ends=tuning.path_ends,
        main_rates=model.main_rates,
        provenance=schema.Provenance(**vars(model.provenance)),
        remembered=schema.Remembered(**vars(model.remembered)),
        text_profile=schema.TextProfile(**vars(model.text_profile)) if model.text_profile else None,
    )


def _sparse(matrix: csr_array) -> schema.Sparse:
    return schema.Sparse(data=matrix.data, indices=matrix.indices, indptr=matrix.indptr, shape=matrix.shape)


def _classifiers(of: SharedViewClassifiers | NodeViewClassifiers) -> schema.SharedViews | schema.NodeViews:
    if isinstance(of, SharedViewClassifiers):
        return schema.SharedViews(
            channels=list(map(_channel, of.channels, of.weights)),
            floor=of.floor,
            learned_tree=of.branching.edges if of.branching.has_hidden else None,
            beam=of.beam,
        )
    return schema.NodeViews(nodes=list(map(_node, of.nodes)), top=_node(of.top))


def _node(node: Node | None) -> schema.Channel | None:
    return _channel(node.channel, node.weights) if node else None


def _channel(channel: Channel, weights: NodeWeights) -> schema.Channel:
    return schema.Channel(
        name=channel.name,
        views={name: _view(view) for name, view in channel.views.items()},
        weights=schema.Weights(
            first_block=weights.first_block,
            blocks=weights.blocks,
            present=weights.present,
            weights=weights.weights,
            scales=weights.scales,
            biases=weights.biases,
            norms=weights.norms,
        ),
    )


def _view(view: View) -> schema.View:
    if isinstance(view, TermView):
        return schema.TermView(
            settings=view.settings,
            language=view.language,
            hashes=view.hashes,
            idf=view.idf,
            unknown_idf=view.unknown_idf,
            splits_scripts=view.splits_scripts,
            stop_words=sorted(view.stop_words),
        )
    if isinstance(view, ReferenceView):
        vocabularies = [
            schema.Vocabulary(block=of.block, hashes=of.hashes, idf=of.idf, stop_words=of.stop_words)
            for of in view.vocabularies
        ]
        return schema.ReferenceView(settings=view.settings, vocabularies=vocabularies)
    if isinstance(view, VectorView):
        return schema.VectorView(
            settings=view.settings,
            n_features=view.n_features,
            scale=view.scale,
            centre=view.centre,
            whitening=view.whitening,
        )
    assert isinstance(view, EncoderView)
    return schema.EncoderView(
        settings=view.settings, revision=view.revision, centre=view.centre, whitening=view.whitening
    )


def _voter(voter: Voter) -> schema.Voter:
    labels = _sparse(voter.neighbour_labels)
    return schema.Voter(
        channel=voter.channel_name, view=voter.view, k=voter.k, index=_index(voter.index), labels=labels
    )


def _index(index: Index) -> schema.InvertedIndex | schema.DenseIndex | schema.NumberIndex:
    if isinstance(index, InvertedIndex):
        postings, halved = _sparse(index.postings), index.postings.data.astype(np.float16)
        if np.array_equal(halved, postings.data):  # Those of format 1 have more digits.
            postings = postings.model_copy(update={"data": halved})
        return schema.InvertedIndex(first_column=index.first_column, postings=postings)
    if isinstance(index, DenseIndex):
        return schema.DenseIndex(first_column=index.first_column, vectors=index.vectors)
    assert isinstance(index, NumberIndex)
    return schema.NumberIndex(settings=index.settings, numbers=index.numbers, items=index.items)


def _matcher(matcher: NameMatcher) -> schema.NameMatcher:
    index = matcher.index
    return schema.NameMatcher(
        slots=index.table.slots,
        n_stems=index.table.n_stems,
        labels=index.labels,
        first_word=index.first_word,
        stems=index.stems,
        hashes=index.hashes,
        lengths=index.lengths,
        label_counts=matcher.label_counts,
        n_matches=matcher.n_matches,
        n_right=matcher.n_right,
    )


def _embedding(of: JointEmbedding) -> schema.JointEmbedding:
    return schema.JointEmbedding(
        term_vectors=of.term_vectors,
        label_vectors=of.label_vectors,
        name_terms=_sparse(of.name_terms),
        index=schema.LabelIndex(centres=of.index.centres, cells=of.index.cells) if of.index else None,
    )


def _stacker(stacker: Stacker) -> schema.Stacker:
    features, horizon = stacker.meta_features, stacker.horizon
    members: schema.Networks | schema.Sigmoids
    if isinstance(features, MetaFeatures):
        networks = [member for member in stacker.members if isinstance(member, Network)]
        members = schema.Networks(
            label_counts=features.label_counts,
            n_documents=features.n_documents,
            branches=features.branches,
            hidden_weights=[network.weights[:-1] for network in networks],
            output_weights=[network.weights[-1] for network in networks],
        )
    else:
        sigmoids = [member for member in stacker.members if isinstance(member, Sigmoid)]
        members = schema.Sigmoids(
            coefficients=[of.coefficients for of in sigmoids], offsets=[of.offsets for of in sigmoids]
        )
    return schema.Stacker(
        inputs=features.names,
        members=members,
        horizon=None
        if horizon is None
        else schema.Horizon(
            end=horizon.end,
            usual=horizon.usual,
            longest=horizon.longest,
            slope=horizon.slope,
            intercept=horizon.intercept,
        ),
        least_known=stacker.text_support.least_known,
        least_coverage=stacker.text_support.least_coverage,
        lift=stacker.lift,
        hopeless=stacker.hopeless,
    )


def _held_out(held_out: HeldOut | None) -> schema.HeldOut | None:
    if held_out is None:
        return None
    return schema.HeldOut(
        probabilities=_sparse(held_out.probabilities),
        text_support=_sparse(held_out.text_support),
        truth=_sparse(held_out.truth),
    )
