"""Reach or start the daemon, and queue work for it.

Every hook imports this module, so it uses only what is built into the interpreter:
importing `os`, `json` and `socket` would add half a Python start to each one.
"""

import _socket
import posix
import sys
import time

from hook_plugin import __version__

# The longest socket path that both Linux and macOS take.
_SOCKET_PATH_BYTES = 103
_DAEMON_VARIABLES = (
    *(b"HOME", b"PATH", b"LANG", b"XDG_CONFIG_HOME", b"XDG_CACHE_HOME", b"CLAUDE_CONFIG_DIR"),
    *(b"SSL_CERT_FILE", b"SSL_CERT_DIR", b"HTTP_PROXY", b"HTTPS_PROXY", b"ALL_PROXY", b"NO_PROXY"),
    *(b"TZ", b"NODE_EXTRA_CA_CERTS", b"SSH_AUTH_SOCK"),
    *(b"GIT_CONFIG_GLOBAL", b"GIT_CONFIG_SYSTEM", b"GIT_CONFIG_NOSYSTEM"),
)
_DAEMON_PREFIXES = (b"LC_", b"HF_HUB_", b"HF_HOME", b"HF_ENDPOINT", b"GIT_SSH", b"GIT_SSL_")
_IMPORT_ROOT = __file__.rsplit("/", 2)[0]
# `-I` leaves out the user's site folder, which is where `pip install --user` puts us.
_DAEMON_CODE = (
    "import sys; sys.path.append(sys.argv[1]); "
    "from hook_plugin.daemon.main import main; main(sys.argv[2])"
)


def socket_path(home: str) -> str:
    path = f"{home}/run/daemon.sock"
    encoded = path.encode(errors="surrogateescape")
    if len(encoded) <= _SOCKET_PATH_BYTES:
        return path
    # Not $TMPDIR, which differs between callers. The remainder by a prime serves as a hash.
    return f"/tmp/hookmem-{posix.getuid()}-{int.from_bytes(encoded) % (2**64 - 59):x}/daemon.sock"


def request(home: str, operation: str, body: bytes = b"", seconds: float = 2) -> bytes | None:
    """The daemon's reply, or None if it gave none in time. With no seconds, do not wait for it."""
    path = socket_path(home)
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        if posix.stat(path).st_uid != posix.geteuid():
            return None
        connection.settimeout(seconds or 0.2)
        connection.connect(path)
        connection.sendall(f"{operation} {__version__}\n".encode() + body)
        if not seconds:
            return b""
        connection.shutdown(_socket.SHUT_WR)
        reply = b""
        while piece := connection.recv(1 << 16):
            reply += piece
    except OSError:
        return None
    finally:
        connection.close()
    # The sign tells an empty reply from a daemon that hung up.
    return reply[1:] if reply.startswith(b"+") else None


def enqueue(home: str, kind: str, **fields: str) -> None:
    """Put a job on disk: its kind, then `name=value` fields, all divided by NUL bytes."""
    for folder in (home, f"{home}/queue"):
        if not posix.access(folder, posix.F_OK):
            try:  # noqa: SIM105 (importing contextlib takes longer than the rest of a hook)
                posix.mkdir(folder, 0o700)
            except FileExistsError:
                pass
    entries = [kind, *(f"{name}={value}" for name, value in fields.items() if value)]
    name = f"{home}/queue/{time.time_ns()}-{posix.getpid()}"
    descriptor = posix.open(f"{name}.draft", posix.O_WRONLY | posix.O_CREAT, 0o600)
    try:
        posix.write(descriptor, "\0".join(entries).encode(errors="surrogateescape"))
    finally:
        posix.close(descriptor)
    posix.rename(f"{name}.draft", f"{name}.{kind}")


def wake(home: str) -> None:
    """Have the daemon look at the queue, starting it if need be."""
    if not wake_if_running(home):
        start_daemon(home)


def wake_if_running(home: str) -> bool:
    return request(home, "wake", seconds=0) is not None


def start_daemon(home: str) -> None:
    """Start a daemon that gets no session or pipe of the caller, and no key but those named."""
    if not posix.access(home, posix.W_OK):
        return  # a sandbox, in which the daemon would stay trapped
    keys = _key_variables(home)
    environment = {
        name: value
        for name, value in posix.environ.items()
        if name.upper() in _DAEMON_VARIABLES or name.startswith(_DAEMON_PREFIXES) or name in keys
    }
    environment[b"HOOKMEM_DISABLE"] = b"1"
    actions: list[tuple[object, ...]] = [
        (posix.POSIX_SPAWN_OPEN, stream, "/dev/null", posix.O_RDWR, 0) for stream in range(3)
    ]
    # Any stray copy of a hook's pipe would keep Claude Code waiting until the daemon exits.
    actions += [(posix.POSIX_SPAWN_CLOSE, descriptor) for descriptor in _inherited_descriptors()]
    command = [sys.executable, "-I", "-c", _DAEMON_CODE, _IMPORT_ROOT, home]
    posix.posix_spawn(sys.executable, command, environment, file_actions=actions, setsid=True)


def _key_variables(home: str) -> list[bytes]:
    """The word after each `api_key_env` in config.yaml. A YAML parser is too slow for a hook."""
    try:
        with open(f"{home}/config.yaml", "rb") as stream:
            lines = stream.read().replace(b"\0", b"").splitlines()  # it may be UTF-16
    except OSError:
        return []
    text = b" ".join((b" " + line).partition(b" #")[0] for line in lines)
    words = text.translate(bytes.maketrans(b"{}:,.\"'", b" " * 7)).split()
    return [words[at + 1] for at in range(len(words) - 1) if words[at] == b"api_key_env"]


def _inherited_descriptors() -> list[int]:
    found = []
    listed = posix.listdir("/dev/fd") if posix.access("/dev/fd", posix.R_OK) else range(256)
    for descriptor in map(int, listed):
        try:
            if descriptor > 2 and posix.get_inheritable(descriptor):
                found.append(descriptor)
        except OSError:
            continue
    return found
