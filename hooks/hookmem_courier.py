"""What Claude Code and git run: `python -I -S hookmem_courier.py EVENT HOOKMEM_HOME`.

It queues a pointer to a transcript or worktree, or carries a question to the daemon, and holds no
memory logic. This file is compiled on every run and must stay short; `client` is cached.
"""

import _json
import _signal  # type: ignore[import-not-found]
import posix
import sys

DEADLINE_SECONDS = 4


class JsonOptions:
    """What the C scanner needs from a decoder. Importing `json` would pull in `re`."""

    strict = False
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_int = parse_constant = float


def deliver(event: str, home: str, payload: bytes) -> str:
    # This folder lies inside the package in a wheel, and beside it in a checkout.
    above = __file__.rsplit("/", 2)[0]
    sys.path.append(above.removesuffix("/hook_plugin"))
    from hook_plugin import client

    if event in ("SessionStart", "UserPromptSubmit", "PostToolUse"):
        reply = client.request(home, event, payload)
        if reply is not None:
            sys.stdout.buffer.write(reply)
            return "answered by the daemon"
        import site

        site.main()
        from hook_plugin.events import answer

        sys.stdout.buffer.write(answer(event, home, payload))
        client.start_daemon(home)
        return "answered without the daemon"

    if event == "git":
        client.enqueue(home, "git", cwd=posix.getcwd())  # git runs hooks in the worktree's root
        client.wake(home)
        return "queued"

    scan = _json.make_scanner(JsonOptions)  # type: ignore[arg-type]
    fields = scan(payload.decode(errors="surrogateescape").lstrip("\ufeff \t\r\n"), 0)[0]
    if transcript := fields.get("transcript_path"):
        client.enqueue(home, "capture", transcript=transcript, cwd=fields.get("cwd"), event=event)
        client.wake(home)
    return "queued"


def main() -> None:
    _signal.alarm(DEADLINE_SECONDS)
    payload = sys.stdin.buffer.read()
    if posix.environ.get(b"HOOKMEM_DISABLE", b"0") not in (b"", b"0"):
        return
    try:
        outcome = "ok: " + deliver(sys.argv[1], sys.argv[2], payload)
        sys.stdout.flush()
    except Exception as error:  # whatever happens, the user's work goes on
        outcome = f"failed: {type(error).__name__}: {error}"
    # A hook is silent even when it fails, so `hookmem doctor` asks for a receipt.
    if receipt := posix.environ.get(b"HOOKMEM_RECEIPT"):
        with open(receipt, "wb") as stream:
            stream.write(outcome.encode(errors="replace"))


if __name__ == "__main__":
    main()
    posix._exit(0)  # skips the interpreter's clean-up
