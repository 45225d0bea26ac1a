"""Finding labels by a query, with the name matcher that finds them in a document's text."""

from functools import lru_cache
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query

from germeval.base_models.lexical.names import NameIndex
from germeval.service.problems import REFUSALS
from germeval.service.projects import NamedProject, Project

MOST_MATCHES = 30

router = APIRouter(prefix="/api/projects", tags=["germeval"], responses=REFUSALS)


@router.get("/{project_id}/labels")
def search_labels(project: NamedProject, query: Annotated[str, Query(max_length=200)]) -> list[str]:
    """The ids of the labels whose name or synonym is in the query, in any inflection. The best is first."""
    if (index := _index_of(project)) is None:
        return []
    # German has both Biografie and Biographie, which the name matcher keeps apart.
    typed = query.lower()
    matches = index.find([typed, typed.replace("f", "ph"), typed.replace("ph", "f")])
    n_letters = np.add.reduceat(index.lengths, index.first_word[:-1], dtype=int)[matches.names]
    taxonomy, labels = project.model.taxonomy, index.labels[matches.names]
    # "Thriller" is a name of "Krimi & Thriller" too, but a label with no more than that name fits better.
    name_lengths = np.array([len(taxonomy.names[label]) for label in labels])
    best_first = labels[np.lexsort((name_lengths, -matches.qualities, -n_letters))].tolist()
    offered = [label for label in dict.fromkeys(best_first) if label not in project.exclusion.labels]
    return [taxonomy.labels[label] for label in offered[:MOST_MATCHES]]


@lru_cache(4)
def _index_of(project: Project) -> NameIndex | None:
    """Not the model's own, since some recipes have none."""
    return NameIndex.of(project.model.taxonomy)
