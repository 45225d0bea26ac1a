"""Is a concept found by a name that training never met? This checks the mechanism, and is no benchmark.

The titles of tib-gnd get the STW concepts whose German names they hold. In unseen titles, one such name is
replaced by another name of its concept.
"""

import argparse
import gzip
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
from pyoxigraph import RdfFormat, parse

from germeval import TaxonomyClassifier, read_documents, read_taxonomy
from germeval.documents import make_document
from germeval.evaluation.scoring import score_documents
from germeval.matrices import keep_entries
from germeval.metrics.ranking import keep_best, suggestions

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--data", type=Path, default=Path("../shared/data"))
options = parser.parse_args()
stw = options.data / "formats" / "skos" / "stw-skos.ttl.gz"

taxonomy, other_names = read_taxonomy(stw, language="de"), defaultdict(list)
for statement in parse(gzip.decompress(stw.read_bytes()), RdfFormat.TURTLE, lenient=True):
    if (kind := statement.predicate.value.rpartition("#")[2]) in ("altLabel", "prefLabel"):
        other_names[statement.subject.value, kind, statement.object.language].append(statement.object.value)
named = {
    name: label for label, name in zip(taxonomy.labels, taxonomy.names, strict=True) if "descriptor" in label
}


def titles(file):
    for document in read_documents(options.data / "tib-gnd" / file):
        words = re.findall(r"[\w-]+", title := document.fields.get("title", ""))
        phrases = (" ".join(words[at : at + n]) for n in (1, 2, 3) for at in range(len(words)))
        if names := sorted({phrase for phrase in phrases if phrase in named and phrase in title}):
            yield title, names


known = [
    make_document(str(i), {"title": t}, [(named[n],) for n in of])
    for i, (t, of) in enumerate(titles("train.jsonl.gz"))
]
model, random = TaxonomyClassifier(taxonomy).fit(known).model_, np.random.default_rng(0)
is_descriptor = np.isin(taxonomy.labels, list(named.values()))
for caption, kind in {
    "a German synonym": ("altLabel", "de"),
    "the English name": ("prefLabel", "en"),
}.items():
    documents, wanted = [], []
    for title, names in titles("dev.jsonl.gz"):
        name = random.choice(names)
        if others := other_names[named[name], *kind]:
            documents.append(make_document("", {"title": title.replace(name, random.choice(others))}))
            wanted.append(taxonomy.index[named[name]])
    ranked = suggestions(score_documents(model, documents), taxonomy)
    shares = [
        (keep_best(of, 5)[np.arange(len(wanted)), wanted] > 0).mean()
        for of in (keep_entries(ranked, is_descriptor[ranked.indices]), ranked)
    ]
    print(f"By {caption}, in {len(wanted):,} titles, the concept is among the best five:")
    print(f"{shares[0]:.0%} of the descriptors, and {shares[1]:.0%} with the grouping nodes")
