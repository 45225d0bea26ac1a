"""Whether a batch is unlike the training documents. It needs no labels, and changes none."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, Literal, TypeAlias

from germeval.compute.tasks import Runner
from germeval.decision import Decision
from germeval.documents import Document, Prediction
from germeval.features.language import detect_language, language_name
from germeval.model import Model
from germeval.reviewing.cutoff import Cutoff, review_cutoff
from germeval.taxonomy import base_language
from germeval.text_profile import Excerpt

log = logging.getLogger(__name__)

Kind: TypeAlias = Literal["missing_text", "other_language", "unknown_vocabulary", "few_sure"]

SAMPLE_SIZE = 1000
"""From a larger batch, a random sample of this many texts is compared."""
LEAST_EXCESS = 0.07
"""The share of odd texts must be this much above that of training. Any large batch differs a little."""
MIN_ACCEPTED_RATIO = 0.5
"""The alarm is raised if the share of accepted documents falls below this fraction of the expected one."""
CRITICAL_G = 10.83
"""A G-test's statistic reaches this by chance once in 1,000 times."""
TOO_OLD = (
    "This model is too old for the drift alarm: it has no profile of its training texts. Train it again."
)

_SENTENCES: dict[Kind, str] = {
    "missing_text": "{found} have no blurb or a very short one, compared with {expected} in training.",
    "other_language": (
        "{found} seem to be in another language{language}, compared with {expected} in training."
    ),
    "unknown_vocabulary": "{found} have an unfamiliar vocabulary, compared with {expected} in training.",
    "few_sure": "{found} have labels confident enough to accept, far fewer than the expected {expected}.",
}


@dataclass(frozen=True)
class Reason:
    """`count` of `documents` are of this `kind`, where training gave the share `expected`."""

    kind: Kind
    count: int
    documents: int
    expected: float
    language: str | None = None
    """The code of the other language, if it is clear."""

    def __str__(self) -> str:
        share = self.count / self.documents
        return _SENTENCES[self.kind].format(
            found=f"{share:.0%} of the documents ({self.count:,} of {self.documents:,})",
            expected=f"{self.expected:.0%}",
            language=f", probably {language_name(self.language)}" if self.language else "",
        )


@dataclass(frozen=True)
class Drift:
    reasons: Sequence[Reason] = ()
    is_model_too_old: bool = False

    @property
    def alarm(self) -> bool | None:
        """None if the model cannot tell."""
        return None if self.is_model_too_old else bool(self.reasons)

    def report(self) -> None:
        if self.is_model_too_old:
            log.warning(TOO_OLD)
        elif self.reasons:
            log.warning(
                "These documents are unlike the training documents, so the precision may not hold. Check the "
                "input, or pass `audit` to measure it.\n%s",
                "\n".join(f"  {reason}" for reason in self.reasons),
            )

    def result(self) -> dict[str, Any]:
        """What `review --json` prints as `drift`."""
        return {
            "alarm": self.alarm,
            "reasons": list(map(str, self.reasons)),
            "findings": list(map(vars, self.reasons)),
            "note": TOO_OLD if self.is_model_too_old else None,
        }


class DriftMonitor:
    """Watches a stream of labelled documents, and keeps only counts and a sample of fixed size."""

    def __init__(self, model: Model, cutoff: Cutoff) -> None:
        self._profile, self._language, self._cutoff = model.text_profile, model.recipe.language, cutoff
        self._lowest_cut = min(cutoff.new or math.inf, cutoff.backlist or math.inf)
        self._sample: list[Excerpt] = []
        self._random = Random(0).random
        self._n_documents = self._n_sure = 0

    def add(self, document: Document, prediction: Prediction) -> None:
        """`prediction` is the model's own, before any editor's verdict."""
        self._n_documents += 1
        if prediction.is_acceptable and prediction.confidence >= self._lowest_cut:
            # Unlike `accepts`, this ignores a scheme's rules, as the expected share does.
            self._n_sure += prediction.confidence >= (self._cutoff.needed_by(document) or math.inf)
        # Reservoir sampling: each document so far has the same chance to be in the sample.
        if self._n_documents <= SAMPLE_SIZE:
            self._sample.append(Excerpt.of(document))
        elif (place := self._random() * self._n_documents) < SAMPLE_SIZE:
            self._sample[int(place)] = Excerpt.of(document)

    def watch(self, labelled: Iterable[tuple[Document, Prediction]]) -> Iterator[tuple[Document, Prediction]]:
        for pair in labelled:
            self.add(*pair)
            yield pair

    def drift(self) -> Drift:
        """The result for the documents so far."""
        if self._profile is None:
            return Drift(is_model_too_old=True)
        return Drift([*self._odd_texts(), *self._few_sure()] if self._sample else [])

    def _odd_texts(self) -> Iterator[Reason]:
        assert self._profile
        profile, n_sampled = self._profile, len(self._sample)
        kinds: tuple[Kind, ...] = ("missing_text", "other_language", "unknown_vocabulary")
        for kind, is_odd, n_usual in zip(kinds, profile.oddities(self._sample), profile.n_odd, strict=True):
            count, expected = int(is_odd.sum()), n_usual / profile.n_texts
            is_large = count / n_sampled >= expected + LEAST_EXCESS
            if is_large and g_statistic(count, n_sampled, n_usual, profile.n_texts) >= CRITICAL_G:
                texts = [each.opening for each, odd in zip(self._sample, is_odd, strict=True) if odd]
                language = detect_language(texts) if kind == "other_language" else None
                is_own = language == base_language(self._language)
                yield Reason(kind, count, n_sampled, expected, None if is_own else language)

    def _few_sure(self) -> Iterator[Reason]:
        found, (n_usual, n_held_out) = (self._n_sure, self._n_documents), self._cutoff.held_out_accepted
        is_large = self._n_sure * n_held_out < MIN_ACCEPTED_RATIO * n_usual * self._n_documents
        if is_large and g_statistic(*found, n_usual, n_held_out) >= CRITICAL_G:
            yield Reason("few_sure", *found, n_usual / n_held_out)


def g_statistic(count: int, size: int, other_count: int, other_size: int) -> float:
    """The G statistic for the test that two samples have the same share. SciPy's takes too long to import."""

    def log_likelihood(hits: int, trials: int) -> float:
        return sum(n * math.log(n / trials) for n in (hits, trials - hits) if n)

    apart = log_likelihood(count, size) + log_likelihood(other_count, other_size)
    return 2 * (apart - log_likelihood(count + other_count, size + other_size))


def check_drift(
    model: Model,
    documents: Iterable[Document],
    precision: float = 0.9,
    decision: Decision = Decision(),
    runner: Runner = Runner(),
) -> dict[str, Any]:
    """Say whether documents are unlike the model's training documents, in bounded memory.

    Parameters
    ----------
    model, documents, precision, decision, runner
        As for `review`.

    Returns
    -------
    dict
        What `germeval review --json` prints as `drift`: `alarm`, and the `reasons` as sentences.
    """
    monitor = DriftMonitor(model, review_cutoff(model, precision, decision))
    for document, prediction in model.label(documents, decision, runner):
        monitor.add(document, prediction)
    return monitor.drift().result()
