"""Train on the competition's labelled files, and write a submission for its test file."""

import argparse

from germeval import TaxonomyClassifier, read_documents

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("train", nargs="+", help="labelled documents")
parser.add_argument("--test", required=True, help="the documents to label")
parser.add_argument("--hierarchy", help="the taxonomy")
parser.add_argument("--recipe", default="default")
parser.add_argument("-o", "--output", default="submissions/submission.zip", help="a .zip file")
arguments = parser.parse_args()

classifier = TaxonomyClassifier(arguments.hierarchy, recipe=arguments.recipe)
classifier.fit(read_documents(arguments.train))
classifier.predict_file(arguments.test, arguments.output)
print(f"Wrote {arguments.output}")
