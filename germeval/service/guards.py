"""What every request passes before it is routed: the check of its Host, and the limit on its size."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from ipaddress import ip_address
from posixpath import splitext

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from germeval.service.problems import problem

MAX_BODY = 10_000_000

_HOST = re.compile(r"(?:\[([^\]]+)\]|([^:]+))(?::\d*)?")
_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
# Swagger UI starts from a script in its page.
_DOCS_POLICY = f"{_POLICY}; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'"
# Starlette asks `mimetypes`, which on Windows reads the registry. There .js may be text/plain,
# and a browser refuses to run a module of that type.
_STATIC_TYPES = {
    ".js": "text/javascript; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".svg": "image/svg+xml",
}
_STATIC_FOLDERS = ("/page/", "/static-offline-docs/")


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def host_name(host: str) -> str:
    """Without the port. Empty if it is malformed."""
    return match[1] or match[2] if (match := _HOST.fullmatch(host)) else ""


@dataclass
class HostCheck:
    """Keeps out a web page that points its own name at this machine, to read what the service knows."""

    app: ASGIApp
    allowed: Collection[str]
    """In lower case, and besides the names of loopback."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self.app
        if scope["type"] == "http":
            given = Headers(scope=scope).get("host", "").lower()
            name = host_name(given)
            if not (is_loopback(name) or name in self.allowed):
                remedy = "Use localhost, or start the service with --allow-host NAME."
                answer = problem(400, f"The Host {given!r} is not a name of this service. {remedy}")
        await answer(scope, receive, send)


@dataclass
class BodyLimit:
    """Counts a chunked body too. Starlette's own limit would refuse without naming the limit."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        declared = int(Headers(scope=scope).get("content-length", 0))
        body, has_more = bytearray(), True
        while has_more and max(declared, len(body)) <= MAX_BODY:
            message = await receive()
            if message["type"] == "http.disconnect":
                return None
            body += message.get("body", b"")
            has_more = message.get("more_body", False)
        if max(declared, len(body)) > MAX_BODY:
            return await _too_large(scope["path"])(scope, receive, send)
        waiting: list[Message] = [{"type": "http.request", "body": bytes(body)}]
        del body

        async def replay() -> Message:
            return waiting.pop() if waiting else await receive()

        return await self.app(scope, replay, send)


def _too_large(path: str) -> Response:
    reason = f"The request exceeds the limit of {MAX_BODY // 1_000_000} MB. Send it in parts, or gzip a file."
    # Annif's specification has plain text for this one refusal.
    return PlainTextResponse(reason, 413) if path.startswith("/v1/") else problem(413, reason)


@dataclass
class BrowserRules:
    """Has the browser load nothing from elsewhere, run no script inside a text, and keep no stale page."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_rules(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = _DOCS_POLICY if scope["path"] == "/docs" else _POLICY
                static_type = _STATIC_TYPES.get(splitext(scope["path"])[1])
                if static_type and scope["path"].startswith(_STATIC_FOLDERS) and message["status"] < 400:
                    headers["Content-Type"] = static_type
                headers["X-Content-Type-Options"] = "nosniff"
                headers["Referrer-Policy"] = "same-origin"
                headers["Cache-Control"] = "no-store" if scope["path"].startswith("/api/") else "no-cache"
            await send(message)

        await self.app(scope, receive, send_with_rules)
