"""Train on one file, and plot precision, recall and F1 against the threshold on another."""

import argparse

from germeval import TaxonomyClassifier, plot_sweep, read_documents

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("train", help="labelled documents to train on")
parser.add_argument("test", help="labelled documents to score")
parser.add_argument("--hierarchy", help="the taxonomy")
parser.add_argument("--recipe", default="default")
parser.add_argument("-o", "--output", default="sweep.png")
arguments = parser.parse_args()

classifier = TaxonomyClassifier(arguments.hierarchy, recipe=arguments.recipe)
curve = classifier.fit(read_documents(arguments.train)).sweep(read_documents(arguments.test))
plot_sweep(curve, arguments.output)
print(f"F1 is {curve.at_threshold['f1']:.4f} at the chosen threshold of {curve.threshold:.3g}.")
print(f"Wrote {arguments.output}")
