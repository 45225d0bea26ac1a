"""The whole service as one ASGI application."""

from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from anyio.to_thread import current_default_thread_limiter
from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from germeval.explanation.explain import explain
from germeval.service import annif, api
from germeval.service.guards import BodyLimit, BrowserRules, HostCheck
from germeval.service.problems import answer_with_problems
from germeval.service.projects import Project
from germeval.service.uploads import warnings_to_requesters

PAGE = Path(__file__).with_name("page")
THREADS = 4
"""Enough that a large file holds up nobody. More would only take turns at the GIL, and cost memory."""


def create_app(projects: Mapping[str, Project], hosts: Collection[str] | None = ()) -> FastAPI:
    """`hosts` are the names that it answers to besides those of loopback. With None it answers to any."""
    for project in projects.values():
        _warm_up(project)
    app = FastAPIOffline(title="germeval", version=version("germeval"), redoc_url=None, lifespan=_lifespan)
    app.state.projects = projects
    answer_with_problems(app)
    app.include_router(api.router)
    app.include_router(annif.router)
    app.mount("/page", StaticFiles(directory=PAGE))

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(PAGE / "index.html")

    @app.get("/health", tags=["germeval"])
    async def health() -> dict[str, str]:
        """Answers once every model is ready."""
        return {"status": "ok"}

    # The last one added is the first to see a request.
    app.add_middleware(BodyLimit)
    if hosts is not None:
        app.add_middleware(HostCheck, allowed={host.lower() for host in hosts})
    app.add_middleware(BrowserRules)
    return app


@asynccontextmanager
async def _lifespan(_: FastAPI) -> AsyncIterator[None]:
    current_default_thread_limiter().total_tokens = THREADS
    with warnings_to_requesters():
        yield


def _warm_up(project: Project) -> None:
    """Compile or load the kernels, and fill the model's caches, so that no request waits for that."""
    text = " ".join(project.model.taxonomy.names[:20])
    record = dict.fromkeys(project.fields, text) | {"isbn": "9783161484100", "published": "2020"}
    record |= {view.fields[0]: "" for view in project.model.recipe.views.values() if view.kind == "vectors"}
    explain(project.model, project.document(record), project.decision)
