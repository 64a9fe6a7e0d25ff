"""Where the viewer listens, and the secrets that open it. Quick to import."""

import errno
import secrets
import socket
from dataclasses import dataclass, field

from hook_plugin.errors import HookmemError

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True, slots=True)
class Address:
    port: int
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24), repr=False)
    # Other users can read a browser's command line, so it gets this, which works only once.
    ticket: str = field(default_factory=lambda: secrets.token_urlsafe(24), repr=False)

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}/?token={self.token}"

    @property
    def url_for_one_visit(self) -> str:
        return f"http://{LOOPBACK}:{self.port}/?ticket={self.ticket}"

    @property
    def hosts(self) -> set[str]:
        """Any other name may be one that a web site has pointed at this machine."""
        names = {LOOPBACK, "localhost"}
        return {f"{name}:{self.port}" for name in names} | (names if self.port == 80 else set())


def listen(port: int) -> socket.socket:
    """Port 0 is any free one."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = {errno.EADDRINUSE: "is in use by another program", errno.EACCES: "is not allowed"}
        raise HookmemError(
            f"Port {port} {cause.get(error.errno or 0, f'cannot be used: {error.strerror}')}. "
            "Give another --port, or leave it out to get a free one."
        ) from error
    # Or a page would wait 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
