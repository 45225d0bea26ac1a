"""The schema of `model.json` in format 2. docs/model-file.md describes the file around it.

These classes are the format, and the engine's own may change freely. A release may add a key that has a
default. Any other change needs a new version and a migration.
"""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
)
from scipy.sparse import csr_array

from germeval.provenance import FileChecksum
from germeval.recipe import Block, Recipe, ViewSettings

FORMAT = "germeval-model"
VERSION = 2

Array = Annotated[
    np.ndarray,
    PlainValidator(lambda value, info: value if isinstance(value, np.ndarray) else info.context(value)),
    PlainSerializer(lambda array, info: info.context(array), return_type=str),
]
"""In the JSON, the name of a member of the archive. The context reads or writes that member."""


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, from_attributes=True)


class Header(Part):
    """What every version has."""

    format: Literal["germeval-model"]
    version: int


class Sparse(Part):
    """Compressed rows, as in SciPy."""

    data: Array
    indices: Array
    indptr: Array
    shape: tuple[int, int]

    @property
    def matrix(self) -> csr_array:
        data = self.data.astype(np.float32) if self.data.dtype == np.float16 else self.data
        return csr_array((data, self.indices, self.indptr), shape=self.shape)


def _halved(sparse: Sparse) -> Sparse:
    """In half precision, if that loses nothing."""
    halved = sparse.data.astype(np.float16, copy=False)
    is_exact = halved is sparse.data or np.array_equal(halved, sparse.data)
    return sparse.model_copy(update={"data": halved}) if is_exact else sparse


class TermView(Part):
    """The hashes of a view's terms, and their inverse document frequencies."""

    kind: Literal["terms"] = "terms"
    settings: ViewSettings
    language: str
    hashes: Array
    idf: Array
    unknown_idf: float
    splits_scripts: bool
    stop_words: Annotated[list[str], AfterValidator(sorted)] = []


class Vocabulary(Part):
    block: Block
    hashes: Array
    idf: Array
    stop_words: list[str]


class ReferenceView(Part):
    """A vocabulary for each of scikit-learn's vectorisers."""

    kind: Literal["sklearn"] = "sklearn"
    settings: ViewSettings
    vocabularies: list[Vocabulary]


class EncoderView(Part):
    """How an encoder's vectors are centred and whitened. The encoder itself is not stored."""

    kind: Literal["encoder"] = "encoder"
    settings: ViewSettings
    revision: str
    centre: Array
    whitening: Array


class VectorView(Part):
    """How the user's own numeric features are scaled."""

    kind: Literal["vectors"] = "vectors"
    settings: ViewSettings
    n_features: int
    scale: float
    centre: Array | None
    whitening: Array | None


View = TermView | ReferenceView | EncoderView | VectorView


class Weights(Part):
    first_block: Array
    blocks: Array
    present: Array
    weights: Array
    scales: Array
    biases: Array
    norms: Array


class Channel(Part):
    name: str
    views: dict[str, Annotated[View, Field(discriminator="kind")]]
    weights: Weights
    least_known: int = 5
    reads_body_apart: bool = False


class SharedViews(Part):
    """Node classifiers that all read the same channels."""

    kind: Literal["shared_views"] = "shared_views"
    channels: list[Channel]
    floor: float
    learned_tree: Array | None = None
    """(edges, 2): each upper node and child, if there are hidden nodes. Those follow the labels."""
    beam: int = 10


class NodeViews(Part):
    """A channel for each parent, and one for subtask A in `top`."""

    kind: Literal["node_views"] = "node_views"
    nodes: list[Channel | None]
    top: Channel | None


class InvertedIndex(Part):
    kind: Literal["inverted"] = "inverted"
    first_column: int
    postings: Annotated[Sparse, AfterValidator(_halved)]


class DenseIndex(Part):
    kind: Literal["dense"] = "dense"
    first_column: int
    vectors: Array


class NumberIndex(Part):
    kind: Literal["numbers"] = "numbers"
    settings: ViewSettings
    numbers: Array
    items: Array


class Voter(Part):
    channel: str
    view: str | None
    """None if the items are the labels' names, and not training documents."""
    k: int
    index: Annotated[InvertedIndex | DenseIndex | NumberIndex, Field(discriminator="kind")]
    labels: Sparse
    """The labels of each item in the index."""


class NameMatcher(Part):
    slots: Array
    n_stems: int
    labels: Array
    first_word: Array
    stems: Array
    hashes: Array
    lengths: Array
    label_counts: Array
    n_matches: Array
    """For each name, the number of training documents that contained it."""
    n_right: Array
    """How many of those had its label."""


class LabelIndex(Part):
    centres: Array
    cells: Array


class JointEmbedding(Part):
    """Terms and labels in one vector space. The index groups the labels into cells."""

    term_vectors: Array
    label_vectors: Array
    name_terms: Sparse
    index: LabelIndex | None = None


class SimilarityIndex(Part):
    postings: Annotated[Sparse, AfterValidator(_halved)]
    vectors: Array


class Graph(Part):
    index: SimilarityIndex
    fingerprints: Array
    onward: Sparse


class NameScorer(Part):
    index: SimilarityIndex
    spelled: Array
    centres: Array
    factors: Array


class NamePrior(Part):
    scores: Sparse
    shares: Sparse
    uninformed: float


class Regression(Part):
    weights: Array


class Prototypes(Part):
    index: SimilarityIndex
    centres: Array
    factors: Array


class Family(Part):
    labels: Array
    features: Array
    graph: Graph
    centres: Array
    shares: Array
    walks: Sparse
    regression: Regression


class Children(Part):
    prototypes: Prototypes
    related: Sparse
    families: dict[int, Family]


class Pool(Part):
    """What was learned from unlabelled documents. `children` is for refining."""

    graph: Graph
    names: NameScorer
    prior: NamePrior
    walks: Sparse
    regression: Regression
    children: Children | None


class Conditioner(Part):
    """The counts that refining needs."""

    ends: Array
    settled: Array
    open_fingerprints: Array


class Baseline(Part):
    """How much the pool's own estimate counts."""

    share: float
    slope: float
    intercept: float


class Networks(Part):
    kind: Literal["networks"] = "networks"
    label_counts: Array
    n_documents: int
    branches: Array
    hidden_weights: list[Array]
    """For each member, inputs × hidden units."""
    output_weights: list[Array]


class Sigmoids(Part):
    kind: Literal["sigmoids"] = "sigmoids"
    coefficients: list[Array]
    offsets: list[Array]


class Horizon(Part):
    end: int
    usual: float
    longest: float
    slope: float
    intercept: float
    bare: float | None = None


class Stacker(Part):
    inputs: list[str]
    """The name of each row of the members' weights, as in `stacking.meta_features`."""
    members: Annotated[Networks | Sigmoids, Field(discriminator="kind")]
    horizon: Horizon | None
    least_known: float
    least_coverage: float
    """A text below this or `least_known` is too poor to be accepted in a review."""
    lift: float = 0.0
    """How far a parent's probability is raised towards that of its child."""
    hopeless: float | None = None
    """Only the first member scores a candidate to which it gives a lower logit than this."""
    baseline: Baseline | None = None
    conditioner: Conditioner | None = None


class HeldOut(Part):
    probabilities: Sparse
    text_support: Sparse
    truth: Sparse
    given: Sparse | None = None
    groups: Sparse | None = None


class Provenance(Part):
    n_documents: int | None = None
    n_unlabelled: int = 0
    n_checked: int | None = None
    n_with_main: int | None = None
    n_dated: int | None = None
    days: tuple[int, int] | None = None
    label_counts: Array | None = None
    trained_on: str | None = None
    release: str | None = None
    files: list[FileChecksum] = []


class TextProfile(Part):
    """What the drift alarm compares a batch with."""

    common_words: Array
    least_length: int
    least_function_share: float
    least_common_share: float
    n_texts: int
    n_odd: tuple[int, int, int]


class Remembered(Part):
    """The options with which the training files were read."""

    columns: dict[str, list[str]] = {}
    levels: list[str] = []
    sheet: str | None = None
    language: str | None = None
    separator: str | None = None


class Manifest(Header):
    """The whole of `model.json`. In every matrix, the label columns follow the taxonomy's order."""

    taxonomy: dict[str, Any]
    recipe: Recipe
    classifiers: Annotated[SharedViews | NodeViews, Field(discriminator="kind")]
    voters: list[Voter] = []
    matcher: NameMatcher | None = None
    embedding: JointEmbedding | None = None
    pool: Pool | None = None
    stacker: Stacker | None
    """None for a model that gives only margins."""
    threshold: float
    top_threshold: float
    """For subtask A. `threshold` is for subtask B."""
    lack_factors: tuple[float, ...] = ()
    """On both, for a document with all fields, without metadata, without a body, and without either."""
    held_out: HeldOut | None
    """The documents of the random folds. A review's cut-offs are computed from these four samples."""
    forward: HeldOut | None
    """The documents of the newest periods."""
    refined: HeldOut | None = None
    """The held-out choices of refining."""
    unlabelled: HeldOut | None = None
    """A sample of the unlabelled documents."""
    fingerprints: Array | None = None
    """An 8-byte hash of each training text, by which later commands recognise those documents."""
    path_ends: Array | None = None
    """If every training document had one path, the labels at which those paths ended."""
    main_rates: Array | None = None
    """How often each label was the main subject when it was one of several."""
    provenance: Provenance = Field(default_factory=Provenance)
    remembered: Remembered = Field(default_factory=Remembered)
    text_profile: TextProfile | None = None
