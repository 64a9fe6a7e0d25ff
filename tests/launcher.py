"""Run `hookmem` in a fork of a process that has imported it, which saves most of each start.

Tests that give a machine another command, or change how Python starts, get a new interpreter.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import traceback
from functools import cache
from pathlib import Path

COMMAND = [sys.executable, "-c", "from hook_plugin.cli import main; main()"]
_STREAMS = ("stdin", "stdout", "stderr")


def _start_up_variables():
    names = (name for name in os.environ if name.startswith(("PYTHON", "LC_", "LANG", "TZ")))
    return {name: os.environ[name] for name in names}


_USUAL_VARIABLES = _start_up_variables()


def run(command, arguments, cwd, given):
    """As `subprocess.run` does, with text and captured output."""
    is_usual = command == COMMAND and _start_up_variables() == _USUAL_VARIABLES
    if not is_usual or threading.current_thread() is not threading.main_thread():
        words = [*command, *arguments]
        return subprocess.run(words, cwd=cwd, input=given, capture_output=True, text=True)
    with tempfile.TemporaryDirectory() as folder:
        stdin, *outputs = (Path(folder, name) for name in _STREAMS)
        stdin.write_text(given)
        request = json.dumps([arguments, str(cwd), dict(os.environ), folder])
        print(request, file=_server().stdin, flush=True)
        status = int(_server().stdout.readline())
        return subprocess.CompletedProcess(arguments, status, *map(Path.read_text, outputs))


@cache
def _server():
    """It ends when this process does, with its input."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-P", __file__], text=True, cwd="/", **pipes)


def _serve():
    import hook_plugin.cli.app
    import hook_plugin.memory.indexing

    for line in sys.stdin:
        if not (child := os.fork()):
            _become(hook_plugin.cli.main, *json.loads(line))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


def _become(main, arguments, cwd, variables, folder):
    status = 1
    try:
        for number, name in enumerate(_STREAMS):
            descriptor = os.open(Path(folder, name), os.O_RDWR | os.O_CREAT)
            os.dup2(descriptor, number)
            os.close(descriptor)
        os.chdir(cwd)
        os.environ.clear()
        os.environ.update(variables)
        sys.argv[1:] = arguments
        main()
        status = 0
    except SystemExit as end:
        if isinstance(end.code, str):
            print(end.code, file=sys.stderr)
        else:
            status = end.code or 0
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)


if __name__ == "__main__":
    _serve()
