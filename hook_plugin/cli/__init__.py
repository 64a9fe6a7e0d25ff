"""The `hookmem` command."""

import logging
import os
import sys

from hook_plugin.errors import HookmemError, explained


def main() -> None:
    if os.name == "nt":
        sys.exit("hookmem does not run on native Windows yet. Install it inside WSL.")
    if sys.getfilesystemencoding() == "ascii":  # in which no other file name could be spelled
        os.environ.setdefault("PYTHONIOENCODING", "ascii")  # as whoever reads our output expects
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    from hook_plugin.cli.app import app

    # Each command reports its own problems. The log is the daemon's.
    for layer in ("learn", "memory"):
        logging.getLogger(f"hook_plugin.{layer}").addHandler(logging.NullHandler())
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="hookmem")
    except HookmemError as error:
        sys.exit(f"hookmem: {error}")
    except OSError as error:
        sys.exit(f"hookmem: {explained(error)}")
