"""The options that say which cores or cluster do the work."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Option

from germeval.cli.terminal import progress_bars

if TYPE_CHECKING:
    from germeval.compute.tasks import Runner


THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS")


@dataclass(frozen=True)
class Cores:
    """How much of this machine is used."""

    jobs: Annotated[
        int | None, Option(metavar="N", help="The number of CPU cores to use.  [default: all]")
    ] = None

    def __post_init__(self) -> None:
        # Libraries size their thread pools when they are imported, which comes after this.
        if self.jobs and self.jobs > 0:
            os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(self.jobs)))

    def runner(self) -> "Runner":
        from germeval.compute.tasks import Runner

        return Runner(self.jobs, progress_bars())


@dataclass(frozen=True)
class Running(Cores):
    """Where the work is done, for commands that train or label."""

    scheduler: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Train and label on a Dask cluster, as in tcp://HOST:8786."),
    ] = None

    def runner(self) -> "Runner":
        if self.scheduler is None:
            return super().runner()
        from germeval.compute.cluster import ClusterRunner

        return ClusterRunner(self.jobs, progress_bars(), scheduler=self.scheduler)
