"""The command that serves models over HTTP."""

import logging
import os
import secrets
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated
from urllib.parse import urlencode

from typer import Argument, Option

from germeval.cli.options import Cores, Deciding, ExcludeFile, Reading
from germeval.cli.paths import check_paths
from germeval.cli.schemes import CrosswalkFile, decision_under_scheme
from germeval.errors import InputError

log = logging.getLogger(__name__)

EXTRA_MODULES = ("fastapi", "fastapi_offline", "uvicorn")
TOKEN_VARIABLE = "GERMEVAL_TOKEN"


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
    no_token: Annotated[
        bool, Option("--no-token", help="Ask for no token, behind a proxy that has a login of its own.")
    ] = False,
    workspace: Annotated[
        Path | None,
        Option(metavar="DIR", help="Where lists and verdicts are kept.  [default: the user's data folder]"),
    ] = None,
    catalogue: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE", help="A file that the model was trained on, so that it can learn. May repeat."
        ),
    ] = None,
    crosswalk_file: CrosswalkFile = None,
    exclude_file: ExcludeFile = None,
    deciding: Deciding,
    reading: Reading,
    cores: Cores,
) -> None:
    """Serve the page for editors and the HTTP APIs."""
    check_paths([*model_files, crosswalk_file, exclude_file, *(catalogue or ())])
    if workspace and workspace.exists() and not workspace.is_dir():
        raise InputError(f"{workspace}: this is a file. Give --workspace a folder.")
    if not all(map(find_spec, EXTRA_MODULES)):
        raise InputError("serve needs the service extra. Install it: pip install 'germeval[service]'")
    from germeval.service.app import create_app
    from germeval.service.guards import is_loopback
    from germeval.service.projects import load_projects
    from germeval.service.server import address_of, listen, run

    decision, runner = decision_under_scheme(deciding, reading), cores.runner()
    with listen(host, port) as listener:
        projects = load_projects(
            model_files,
            decision,
            reading.options(),
            runner,
            crosswalk=crosswalk_file,
            exclude=exclude_file,
            catalogue=catalogue or (),
            language=reading.language,
        )
        is_local = is_loopback(listener.getsockname()[0])
        token = None
        if not no_token and (allowed_hosts or not is_local):
            token = os.environ.get(TOKEN_VARIABLE) or secrets.token_hex(24)
        elif not is_local:
            log.warning("There is no token: whoever reaches this port can see and change stored work.")
        hosts = [host, *(allowed_hosts or ())] if is_local or allowed_hosts else None
        app = create_app(projects, hosts, workspace=workspace, token=token)
        address = address_of(listener) + (f"?{urlencode({'token': token})}" if token else "")
        print(f"Serving {', '.join(projects)} at {address} (Ctrl+C stops it)", flush=True)
        run(app, listener)
