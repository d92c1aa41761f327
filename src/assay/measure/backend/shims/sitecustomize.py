"""Python loads this before a server, which may run on any Python from 3.8 and lacks Assay.

Every client ends in `socket.connect`, whatever its transport. A name resolves to a made-up
address on loopback, which `connect` turns back into the name.
"""

from __future__ import annotations

import errno
import json
import os
import socket
import ssl
import sys
from contextlib import suppress
from typing import Any

LOOPBACK = "127.0.0.1"


def reroute(routes: dict[str, Any]) -> None:
    resolve = socket.getaddrinfo
    names: dict[str, str] = {}  # by address
    resolved: set[str] = set()  # the addresses of direct hosts

    def local(name: str) -> str:
        return LOOPBACK if name in ("localhost", "::1") else name

    def is_direct(host: str, port: int | None) -> bool:
        ports = [at for name, at in routes["direct"] if local(name) == local(host)]
        return bool(ports) and (port is None or None in ports or port in ports)

    def getaddrinfo(host: Any, port: Any, *args: Any, **kwargs: Any) -> Any:
        name = (host.decode() if isinstance(host, bytes) else host or "").lower()
        is_listed = any(name == listed for listed, _ in routes["hosts"])
        is_address = ":" in name or name.replace(".", "").isdigit()
        if is_address or name in ("", "localhost", socket.gethostname().lower()):
            return resolve(host, port, *args, **kwargs)
        if is_direct(name, None) and not is_listed:
            found = resolve(host, port, *args, **kwargs)
            resolved.update(str(each[4][0]) for each in found)
            return found
        number = list(dict.fromkeys([*names.values(), name])).index(name) + 1
        address = f"127.77.{number // 256}.{number % 256}"
        names[address] = name
        return resolve(address, port, socket.AF_INET, socket.SOCK_STREAM)

    def route(sock: socket.socket, address: Any) -> Any:
        if sock.family not in (socket.AF_INET, socket.AF_INET6) or sock.type != socket.SOCK_STREAM:
            return address
        host, port = names.get(address[0], address[0].lower()), address[1]
        if any((local(name), at) == (local(host), port) for name, at in routes["hosts"]):
            return LOOPBACK if sock.family == socket.AF_INET else "::ffff:127.0.0.1", routes["port"]
        if host in resolved or is_direct(host, port):
            return (host, *address[1:])
        with open(routes["log"], "a") as log:
            print(f"[{host}]:{port}" if ":" in host else f"{host}:{port}", file=log)
        raise OSError(errno.EACCES, f"Assay: {host}:{port} is not among the backend's hosts.")

    def rerouted(connect: Any) -> Any:
        return lambda sock, address: connect(sock, route(sock, address))

    load = ssl.SSLContext.load_verify_locations

    def load_with_ours(context: ssl.SSLContext, *args: Any, **kwargs: Any) -> None:
        """A client that brings its own authorities, such as certifi's, reads no variable."""
        load(context, *args, **kwargs)
        load(context, routes["bundle"])

    for owner, name, instead in [
        (socket, "getaddrinfo", getaddrinfo),
        (socket.socket, "connect", rerouted(socket.socket.connect)),
        (socket.socket, "connect_ex", rerouted(socket.socket.connect_ex)),
        (ssl.SSLContext, "load_verify_locations", load_with_ours),
    ]:
        setattr(owner, name, instead)


def hand_over() -> None:
    """Loads the `sitecustomize` that this one hides, if there is one."""
    here = os.path.dirname(__file__)
    sys.path[:] = [folder for folder in sys.path if folder != here]
    ours = sys.modules.pop(__name__)
    try:
        with suppress(ModuleNotFoundError):
            __import__(__name__)
    finally:
        sys.modules.setdefault(__name__, ours)


if __name__ == "sitecustomize":
    if "ASSAY_BACKEND" in os.environ:
        reroute(json.loads(os.environ["ASSAY_BACKEND"]))
    hand_over()
