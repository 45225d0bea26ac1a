"""The command that serves models over HTTP."""

import logging
import os
import re
import secrets
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated
from urllib.parse import urlencode

from typer import Argument, Option

from germeval.cli.options import Cores, Deciding, ExcludeFile, Reading, Refine
from germeval.cli.paths import check_paths
from germeval.cli.schemes import CodeLists, CrosswalkFile
from germeval.errors import InputError

log = logging.getLogger(__name__)

EXTRA_MODULES = ("fastapi", "fastapi_offline", "platformdirs", "uvicorn")
TOKEN_VARIABLE = "GERMEVAL_TOKEN"


def serve(
    model_files: Annotated[
        list[Path],
        Argument(
            metavar="MODEL", help="The models to serve. The file name without its suffix is the project id."
        ),
    ],
    *,
    host: Annotated[
        str,
        Option(metavar="ADDRESS", help="The address to listen on. 0.0.0.0 allows other machines to connect."),
    ] = "127.0.0.1",
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="The port to listen on. 0 picks a free one.")
    ] = 8000,
    allowed_hosts: Annotated[
        list[str] | None,
        Option(
            "--allow-host",
            metavar="NAME",
            help="The host name or whole address that colleagues use, such as that of a proxy. Can be "
            "repeated.",
        ),
    ] = None,
    no_token: Annotated[
        bool,
        Option("--no-token", help="Do not require a token. Use this only behind a proxy with its own login."),
    ] = False,
    workspace: Annotated[
        Path | None,
        Option(metavar="DIR", help="The folder for lists and verdicts.  [default: the user's data folder]"),
    ] = None,
    catalogue: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE",
            help="A file that the model was trained on. Retraining from the page needs it. Can be repeated.",
        ),
    ] = None,
    crosswalk_file: CrosswalkFile = None,
    code_lists: CodeLists = None,
    exclude_file: ExcludeFile = None,
    refine: Refine = False,
    deciding: Deciding,
    reading: Reading,
    cores: Cores,
) -> None:
    """Serve the page for editors and the HTTP APIs.

    Access to the workspace needs a token if other machines can reach the service, or if the environment
    variable GERMEVAL_TOKEN is set. The printed links contain the token.
    """
    check_paths([*model_files, crosswalk_file, *(code_lists or ()), exclude_file, *(catalogue or ())])
    if workspace and workspace.exists() and not workspace.is_dir():
        raise InputError(f"{workspace}: this is a file. Give --workspace a folder.")
    if not all(map(find_spec, EXTRA_MODULES)):
        raise InputError('serve needs the service extra. In the checkout, run: pip install ".[service]"')
    from germeval.service.app import create_app
    from germeval.service.guards import is_loopback
    from germeval.service.projects import load_projects
    from germeval.service.server import allowed_name, links_for_colleagues, listen, local_link, run

    names = [allowed_name(allowed) for allowed in allowed_hosts or ()]
    decision, runner = deciding.decision(reading, refine=refine), cores.runner()
    with listen(host, port) as listener:
        projects = load_projects(
            model_files,
            decision,
            reading.options(),
            runner,
            crosswalk=crosswalk_file,
            code_lists=code_lists or (),
            exclude=exclude_file,
            catalogue=catalogue or (),
            language=reading.language,
        )
        address, port = listener.getsockname()[:2]
        links = links_for_colleagues(address, port, allowed_hosts or ())
        is_local = is_loopback(address)
        token = _token(is_shared=bool(names) or not is_local, is_turned_off=no_token)
        if not token and not is_local:
            log.warning("There is no token, so anyone who reaches this port can see and change stored work.")
        hosts = [host, *names] if is_local or names else None
        app = create_app(projects, hosts, workspace=workspace, token=token)
        query = f"?{urlencode({'token': token})}" if token else ""
        print(f"Serving {', '.join(projects)} at {local_link(address, port)}{query} (Ctrl+C stops it)")
        for position, link in enumerate(links):
            print(f"{'or' if position else 'Link for colleagues:':>20} {link}{query}")
        sys.stdout.flush()
        run(app, listener)


def _token(*, is_shared: bool, is_turned_off: bool) -> str | None:
    """A token that is set is required even on loopback, as a proxy may stand in front of that."""
    given = os.environ.get(TOKEN_VARIABLE, "").strip()
    if is_turned_off:
        if given:
            log.warning("%s is set, but --no-token turns the token off.", TOKEN_VARIABLE)
        return None
    if not re.fullmatch("[!-~]*", given):
        raise InputError(f"{TOKEN_VARIABLE} must fit in an HTTP header. Use ASCII characters, and no spaces.")
    return given or (secrets.token_hex(24) if is_shared else None)
