"""Compare our vectors with those of sentence-transformers, for one real checkpoint of each architecture.

Install sentence-transformers first.
"""

import argparse
import os
import tempfile
from pathlib import Path

from sentence_transformers import SentenceTransformer

from germeval import InputError, read_documents
from germeval.encoding import load_encoder

MODELS = [
    "google-bert/bert-base-uncased",
    "sentence-transformers/all-MiniLM-L6-v2",
    "sentence-transformers/all-distilroberta-v1",
    "ibm-granite/granite-embedding-107m-multilingual",
]
EXAMPLE = Path(__file__).parents[1] / "data" / "example" / "test.jsonl"
MAX_TOKENS = 128

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("models", nargs="*", default=MODELS)
parser.add_argument("--documents", default=EXAMPLE, help="a file, of which the first 30 texts are encoded")
options = parser.parse_args()
texts = [document.text for document in read_documents(options.documents)][:30]
with tempfile.TemporaryDirectory() as os.environ["GERMEVAL_CACHE"]:
    for model in options.models:
        try:
            encoder = load_encoder(model, max_tokens=MAX_TOKENS)
        except InputError as error:
            print(error)
            continue
        plain = SentenceTransformer(model, device="cpu")
        plain.max_seq_length = MAX_TOKENS
        cosines = (encoder.encode(texts) * plain.encode(texts, normalize_embeddings=True)).sum(axis=1)
        architecture = plain[0].auto_model.config.model_type
        print(f"| {architecture} | `{model}` | {encoder.pooling} | {cosines.mean():.3f} |", flush=True)
