"""The daemon's socket. A request is `OPERATION VERSION`, a line break, and a body."""

import json
import logging
import os
import re
import socket
import socketserver
import threading
from contextlib import suppress
from pathlib import Path
from typing import Self

from hook_plugin import __version__, client, events
from hook_plugin.config import Config
from hook_plugin.daemon.worker import Worker
from hook_plugin.errors import HookmemError
from hook_plugin.home import Home, make_private_folder
from hook_plugin.memory.catching_up import follow_up_here
from hook_plugin.priority import answering_a_hook
from hook_plugin.store.registry import Registry

_MAX_REQUEST_BYTES = 32 << 20
_READ_SECONDS = 5
# After /clear, the last conversation is queued only a moment before the next one starts.
_WAIT_FOR_CAPTURES_SECONDS = 0.5

log = logging.getLogger(__name__)


class Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, home: Home, worker: Worker) -> None:
        self._home = home
        self._worker = worker
        self._path = Path(client.socket_path(str(home.path)))
        self._closing = False
        self._one_greeting_at_a_time = threading.Lock()
        folder = make_private_folder(self._path.parent).lstat()
        if folder.st_uid != os.geteuid() or self._path.parent.is_symlink():
            raise HookmemError(f"{self._path.parent} belongs to another user. Remove it.")
        self._path.unlink(missing_ok=True)  # safe, since this process holds the daemon's lock
        super().__init__(str(self._path), socketserver.BaseRequestHandler)

    def __enter__(self) -> Self:
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def server_close(self) -> None:
        self._closing = True
        self._path.unlink(missing_ok=True)
        if self._path.parent != self._home.run:
            with suppress(OSError):
                self._path.parent.rmdir()
        super().server_close()

    def finish_request(self, request: object, client_address: object) -> None:
        assert isinstance(request, socket.socket)
        request.settimeout(_READ_SECONDS)
        with suppress(OSError), request.makefile("rb") as stream:
            operation, _, version = stream.readline(100).decode("latin-1").strip().partition(" ")
            if _numbers(version) > _numbers(__version__):
                # No reply, so the caller does without us and then starts its own version.
                self._worker.stop()
                return
            request.sendall(b"+" + self._reply(operation, stream.read(_MAX_REQUEST_BYTES)))
            if operation == "SessionStart":
                request.shutdown(socket.SHUT_WR)
                self._worker.wake()
                self._warm_up()

    def handle_error(self, request: object, client_address: object) -> None:
        log.exception("A request failed.")

    def _accept(self) -> None:
        """Unlike `serve_forever`, this does not poll, so an idle daemon uses no CPU."""
        with suppress(OSError, ValueError):
            while not self._closing:
                self.handle_request()

    def _reply(self, operation: str, body: bytes) -> bytes:
        if operation == "ping":
            return f"{os.getpid()} {__version__}".encode()
        if operation in ("embed", "embed-prompt", "problem"):
            with suppress(HookmemError):
                return self._about_models(operation, body.decode(errors="replace"))
        elif operation == "watches":
            return json.dumps(self._worker.notes.left_to_do(json.loads(body))).encode()
        elif operation == "follow-up":
            with suppress(HookmemError):  # the caller then meets it too, and reports it
                follow_up_here(self._home, body)
                self._worker.wake()
                return b"done"
        elif operation == "stop":
            self._worker.stop()
        elif operation == "wake":
            self._home.unanswered.unlink(missing_ok=True)
            self._worker.wake()
        elif operation in ("UserPromptSubmit", "PostToolUse"):
            self._worker.stay()
            with answering_a_hook():
                return events.answer(operation, str(self._home.path), body, self._worker.pool)
        else:
            self._worker.wait_for_captures(_WAIT_FOR_CAPTURES_SECONDS)
            with self._one_greeting_at_a_time:
                return events.answer(operation, str(self._home.path), body, self._worker.pool)
        return b""

    def _warm_up(self) -> None:
        """The first prompt comes within seconds, and should not wait for the model to load."""
        from hook_plugin.memory.meaning import meaning_at_hand
        from hook_plugin.recall.prompts import choosing, lexicon

        with suppress(HookmemError):
            if (config := Config.load(self._home.config))["recall.prompts"]:
                lexicon.settles(choosing.HEADING)
                meaning_at_hand(choosing.HEADING, self._home, config)

    def _about_models(self, operation: str, subject: str) -> bytes:
        # Imported here, since the socket should open first.
        from hook_plugin.memory.meaning import meaning_at_hand, vector_of
        from hook_plugin.memory.services import problem_here

        config = Config.load(self._home.config)
        if operation == "embed":
            return vector_of(subject, self._home, config)
        if operation == "embed-prompt":
            return (meaning_at_hand(subject, self._home, config) or ("", b""))[1]
        with Registry(self._home) as registry:
            return problem_here(subject, registry, config).encode()


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]+", version)]
