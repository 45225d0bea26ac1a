"""The whole service as one ASGI application."""

from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path

from anyio.to_thread import current_default_thread_limiter
from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from germeval.reviewing.workspace import Workspace, default_folder
from germeval.service import annif, api, audits, desk, label_search, learning, verdicts
from germeval.service.access import Access
from germeval.service.api_page import give_project_examples
from germeval.service.guards import BodyLimit, BrowserRules, HostCheck
from germeval.service.labelled_list import rows_of
from germeval.service.problems import answer_with_problems
from germeval.service.projects import Project
from germeval.service.uploads import warnings_to_requesters

PAGE = Path(__file__).with_name("page")
THREADS = 8
"""Enough that a large file holds up nobody. More would only take turns at the GIL, and cost memory."""


def create_app(
    projects: Mapping[str, Project],
    hosts: Collection[str] | None = (),
    *,
    workspace: Path | None = None,
    token: str | None = None,
) -> FastAPI:
    """`hosts` are the names that it answers to besides those of loopback. With None it answers to any."""
    served, folder, names = (
        dict(projects),
        workspace or default_folder(),
        {host.lower() for host in hosts or ()},
    )
    for project in projects.values():
        Workspace(folder, project.id).upgrade(partial(rows_of, project))
    learners = {id: learning.Learner(served, Workspace(folder, id)) for id in projects}
    for project in served.values():
        project.warm_up()
    app = FastAPIOffline(title="germeval", version=version("germeval"), redoc_url=None, lifespan=_lifespan)
    app.state.projects, app.state.learners, app.state.workspace = served, learners, folder
    app.state.access, app.state.present = Access(token, names), {}
    answer_with_problems(app)
    for router in (
        api.router,
        label_search.router,
        desk.router,
        audits.router,
        verdicts.router,
        learning.router,
        annif.router,
    ):
        app.include_router(router)
    give_project_examples(app, list(served))
    app.mount("/page", StaticFiles(directory=PAGE))

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(PAGE / "index.html", media_type="text/html")

    @app.get("/health", tags=["germeval"])
    async def health() -> dict[str, str]:
        """Answers once every model is ready."""
        return {"status": "ok"}

    # The last one added is the first to see a request.
    app.add_middleware(BodyLimit)
    if hosts is not None:
        app.add_middleware(HostCheck, allowed=names)
    app.add_middleware(BrowserRules)
    return app


@asynccontextmanager
async def _lifespan(_: FastAPI) -> AsyncIterator[None]:
    current_default_thread_limiter().total_tokens = THREADS
    with warnings_to_requesters():
        yield
