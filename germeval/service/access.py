"""Who may see and change stored work."""

from collections.abc import Collection
from dataclasses import dataclass
from secrets import compare_digest
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from germeval.service.guards import host_name

# As a dependency, this also gives the API's page its Authorize button.
_BEARER = HTTPBearer(
    scheme_name="token", description="The token that serve printed, if any.", auto_error=False
)


@dataclass(frozen=True)
class Access:
    token: str | None = None
    """None lets in whoever reaches the service."""
    hosts: Collection[str] = ()
    """The names under which a proxy shows the page."""

    def admits(self, given: str) -> bool:
        return self.token is None or compare_digest(given.strip().encode(), self.token.encode())

    def is_from_another_site(self, request: Request) -> bool:
        """Browsers send Sec-Fetch-Site over HTTPS and to loopback, and Origin with every change."""
        headers = request.headers
        if site := headers.get("sec-fetch-site"):
            return site not in ("same-origin", "none")
        if "origin" not in headers:
            return False
        origin, host = headers["origin"].lower().partition("://")[2], headers.get("host", "").lower()
        is_proxy = host_name(origin) in self.hosts and host_name(origin) != host_name(host)
        return not (origin == host or is_proxy)


async def _is_admitted(
    request: Request, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
) -> bool:
    return request.app.state.access.admits(bearer.credentials if bearer else "")


IsAdmitted = Annotated[bool, Depends(_is_admitted)]


async def _guard(request: Request, is_admitted: IsAdmitted) -> None:
    if request.app.state.access.is_from_another_site(request):
        raise HTTPException(
            403, "Requests from other websites cannot access the workspace. Open the service's own page."
        )
    if not is_admitted:
        reason = "This needs the token that the service printed, as in Authorization: Bearer TOKEN."
        raise HTTPException(401, reason, {"WWW-Authenticate": "Bearer"})


PRIVATE = [Depends(_guard)]
"""The dependencies of every route that shows or changes stored work."""
