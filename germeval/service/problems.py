"""Refusals, in the one shape that Annif gives them too: problem details (RFC 9457)."""

from collections.abc import Callable, Coroutine, Mapping
from http import HTTPStatus
from typing import Any

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from germeval.errors import InputError, Unavailable

MEDIA_TYPE = "application/problem+json"
LONGEST_DETAIL = 2000


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str


REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "A refusal", "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
}


def problem(
    status: int, detail: str, headers: Mapping[str, str] | None = None, **extensions: Any
) -> Response:
    found = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail[:LONGEST_DETAIL])
    return JSONResponse(found.model_dump() | extensions, status, headers, MEDIA_TYPE)


def answer_with_problems(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def refused(_: Request, error: HTTPException) -> Response:
        return problem(error.status_code, error.detail, error.headers)

    @app.exception_handler(InputError)
    async def mistaken(_: Request, error: InputError) -> Response:
        return problem(503 if isinstance(error, Unavailable) else 400, str(error))

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        return problem(400, " ".join(map(_describe, error.errors()[:3])))


def _describe(error: Mapping[str, Any]) -> str:
    if error["type"] == "json_invalid":
        return f"The body is not valid JSON ({error['ctx']['error']}, at character {error['loc'][-1]})."
    if isinstance(error.get("input"), bytes):
        return "Send the body as JSON, with the header Content-Type: application/json."
    return f"{'.'.join(map(str, error['loc']))}: {error['msg'].removesuffix('.')}."


class _StrictRequest(Request):
    async def json(self) -> Any:
        return orjson.loads(await self.body())


class StrictJsonRoute(APIRoute):
    """Refuses what Python's own parser lets through, and no answer could hold: NaN, half a surrogate pair."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_strictly(request: Request) -> Response:
            return await handle(_StrictRequest(request.scope, request.receive))

        return handle_strictly
