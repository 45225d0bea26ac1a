"""The command that serves models over HTTP."""

import logging
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from germeval.cli.options import Cores, Deciding, ExcludeFile, Reading
from germeval.cli.paths import check_paths
from germeval.cli.schemes import CrosswalkFile, decision_under_scheme
from germeval.errors import InputError

log = logging.getLogger(__name__)

EXTRA_MODULES = ("fastapi", "fastapi_offline", "uvicorn")


def serve(
    model_files: Annotated[
        list[Path], Argument(metavar="MODEL", help="Models. A model's project id is its file's stem.")
    ],
    *,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen. 0.0.0.0 lets in other machines.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes any free port.")] = 8000,
    allowed_hosts: Annotated[
        list[str] | None,
        Option("--allow-host", metavar="NAME", help="A further name to answer to, as a proxy's. May repeat."),
    ] = None,
    crosswalk_file: CrosswalkFile = None,
    exclude_file: ExcludeFile = None,
    deciding: Deciding,
    reading: Reading,
    cores: Cores,
) -> None:
    """Serve the page for editors and the HTTP APIs."""
    check_paths([*model_files, crosswalk_file, exclude_file])
    if not all(map(find_spec, EXTRA_MODULES)):
        raise InputError("serve needs the service extra. Install it: pip install 'germeval[service]'")
    from germeval.service.app import create_app
    from germeval.service.guards import is_loopback
    from germeval.service.projects import load_projects
    from germeval.service.server import address_of, listen, run

    decision, runner = decision_under_scheme(deciding, reading), cores.runner()
    with listen(host, port) as listener:
        projects = load_projects(
            model_files, decision, reading.options(), runner, crosswalk=crosswalk_file, exclude=exclude_file
        )
        is_local = is_loopback(listener.getsockname()[0])
        if not is_local:
            log.warning("There is no login: whoever reaches this port can see training titles and words.")
        app = create_app(projects, [host, *(allowed_hosts or ())] if is_local or allowed_hosts else None)
        print(f"Serving {', '.join(projects)} at {address_of(listener)} (Ctrl+C stops it)", flush=True)
        run(app, listener)
