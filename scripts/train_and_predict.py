"""Train on one file, and print the main subject of each document in another."""

import argparse

from germeval import TaxonomyClassifier, read_documents

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("train", help="labelled documents")
parser.add_argument("documents", help="the documents to label")
parser.add_argument("--hierarchy", help="the taxonomy")
parser.add_argument("--recipe", default="default")
arguments = parser.parse_args()

classifier = TaxonomyClassifier(arguments.hierarchy, recipe=arguments.recipe)
classifier.fit(read_documents(arguments.train))
for document, prediction in classifier.label(read_documents(arguments.documents)):
    print(document.id, document.fields.get("title", ""), prediction.main or "", sep="\t")
