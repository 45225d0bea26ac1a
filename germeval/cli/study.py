"""The command that compares thresholding strategies."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from germeval.cli.options import AsJson, Running
from germeval.cli.paths import check_paths
from germeval.cli.terminal import print_json, print_table

log = logging.getLogger(__name__)


def study(
    folder: Annotated[
        Path, Argument(metavar="DIR", help="An ARFF file, or a folder that is searched for them.")
    ],
    *,
    output: Annotated[
        Path, Option("-o", "--output", metavar="OUT", help="The folder for the scores, tables and diagrams.")
    ],
    learner: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="br (binary relevance), iblr (instance-based logistic regression) or ecc (ensemble of "
            "classifier chains). Can be repeated.  [default: all]",
        ),
    ] = None,
    folds: Annotated[int, Option(metavar="N", help="The number of folds.")] = 10,
    seed: Annotated[
        int, Option(metavar="N", help="The random seed for the folds and the order of the classifier chains.")
    ] = 0,
    as_json: AsJson = False,
    running: Running,
) -> None:
    """Compare thresholding strategies on multi-label ARFF data sets."""
    from germeval.decision.measures import MEASURES
    from germeval.decision.strategies import STRATEGIES
    from germeval.formats import read_data_sets
    from germeval.report.study import STUDY_FILES, write_study
    from germeval.report.study_tables import MEASURE_NAMES, score_records
    from germeval.study.experiment import Protocol, run_study
    from germeval.study.learners import LEARNERS

    check_paths([folder], *(output / name for name in STUDY_FILES))
    names = [name.strip().lower() for given in learner or LEARNERS for name in given.split(",")]
    protocol, runner = Protocol(tuple(dict.fromkeys(names)), folds, seed), running.runner()
    data_sets = read_data_sets(folder)
    for data in data_sets:
        log.info("%s: %d rows, %d features, %d labels.", data.name, *data.features.shape, len(data.labels))
    results = run_study(data_sets, protocol, runner)
    write_study(results, output)
    log.info("Wrote %s to %s.", ", ".join(STUDY_FILES), output)

    ranks = {m: dict(zip(STRATEGIES, results.ranks(m).mean(axis=0).tolist(), strict=True)) for m in MEASURES}
    if as_json:
        print_json({"average_ranks": ranks, "scores": score_records(results)})
        return
    means = {measure: results.scores[measure].mean(axis=0) for measure in MEASURES}
    print_table(
        ["Strategy", *MEASURE_NAMES.values()],
        [
            [strategy, *(f"{means[m][i]:.4f} ({ranks[m][strategy]:.2f})" for m in MEASURES)]
            for i, strategy in enumerate(STRATEGIES)
        ],
        note="Means over data sets and learners, with average ranks in brackets. Rank 1 is best.",
    )
