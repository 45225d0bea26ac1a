"""Listening on a port, and running the service there until it is stopped."""

import socket
from collections.abc import Sequence
from ipaddress import ip_address

import psutil
import uvicorn
from fastapi import FastAPI

from germeval.errors import InputError
from germeval.service.guards import host_name, is_loopback


def listen(host: str, port: int) -> socket.socket:
    """The open port. uvicorn would open it too, but only after the models are loaded, and exit with 1."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        reason = (getattr(error, "strerror", None) or str(error)).partition(" (while")[0]
        raise InputError(
            f"Cannot listen on {host}, port {port}: {reason}. Choose another --port or --host."
        ) from None
    # Otherwise the body of each answer waits 40 ms for its header to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def local_link(host: str, port: int) -> str:
    """The link that opens on this machine. A browser cannot open 0.0.0.0."""
    return _link({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port)


def links_for_colleagues(host: str, port: int, allowed_hosts: Sequence[str]) -> list[str]:
    """The links that open on other machines, for a service that listens on this address and port."""
    if allowed_hosts:
        # Others reach loopback only through a proxy, which has a port of its own.
        return [_allowed_link(allowed, None if is_loopback(host) else port) for allowed in allowed_hosts]
    if is_loopback(host):
        return []
    if not ip_address(host).is_unspecified:
        return [_link(host, port)]
    # The name outlasts a change of address, but not every network resolves it.
    names = [socket.gethostname(), *_network_addresses(socket.AF_INET6 if ":" in host else socket.AF_INET)]
    return [_link(name, port) for name in names if not is_loopback(name)]


def allowed_name(allowed: str) -> str:
    """The host name in a value of --allow-host, which may be a whole address."""
    if name := host_name(_authority(allowed)):
        return name
    raise InputError(f"--allow-host {allowed!r} is not a host name. Give one such as books.example.")


def _authority(allowed: str) -> str:
    authority = allowed.rpartition("://")[2].partition("/")[0]
    is_bare_ipv6 = authority.count(":") > 1 and "[" not in authority
    return f"[{authority}]" if is_bare_ipv6 else authority


def _allowed_link(allowed: str, port: int | None) -> str:
    if "://" in allowed:
        return allowed.rstrip("/") + "/"
    name = allowed_name(allowed)
    has_port = _authority(allowed).strip("[]") != name
    return f"http://{allowed.rstrip('/')}/" if has_port else _link(name, port)


def _network_addresses(family: socket.AddressFamily) -> list[str]:
    running = {name for name, state in psutil.net_if_stats().items() if state.isup}
    return [
        found.address
        for name, addresses in psutil.net_if_addrs().items()
        for found in addresses
        if name in running and found.family == family and not ip_address(found.address).is_link_local
    ]


def _link(host: str, port: int | None) -> str:
    authority = f"[{host}]" if ":" in host else host
    return f"http://{authority}:{port}/" if port else f"http://{authority}/"


def run(app: FastAPI, listener: socket.socket) -> None:
    config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=5)
    uvicorn.Server(config).run([listener])
