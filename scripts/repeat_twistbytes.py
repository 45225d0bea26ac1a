"""Repeat the experiment of the TwistBytes blog post: train on 80% of a file, and score on the rest.

On the competition's whole blurbs_train.txt, the post reports a micro-F1 of 0.678 and a macro-F1 of 0.247.
"""

import argparse

from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import MultiLabelBinarizer

from germeval import TaxonomyClassifier, read_documents, read_taxonomy
from germeval.corpus import match_labels

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("train", help="labelled documents")
parser.add_argument("hierarchy", help="the taxonomy")
parser.add_argument("--recipe", default="twistbytes")
arguments = parser.parse_args()

taxonomy = read_taxonomy(arguments.hierarchy)
train, test = train_test_split(list(read_documents(arguments.train)), test_size=0.2, random_state=42)
classifier = TaxonomyClassifier(taxonomy, recipe=arguments.recipe).fit(train)

truth = taxonomy.close(match_labels(test, taxonomy)).toarray()
given = MultiLabelBinarizer(classes=taxonomy.labels).fit_transform(classifier.predict(test))
print(f"Trained on {len(train):,} documents, and scored on {len(test):,}.")
print(f"Micro-F1: {f1_score(truth, given, average='micro'):.4f}")
# Unlike `germeval evaluate`, the post also averages over the labels that no test document has.
macro_f1 = f1_score(truth, given, average="macro", zero_division=0)
print(f"Macro-F1 over all {len(taxonomy)} labels: {macro_f1:.4f}")
