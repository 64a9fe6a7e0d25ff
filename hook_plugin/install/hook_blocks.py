"""The marked block that we put in a git hook, in each of its forms."""

import os
import re
import shlex
from pathlib import Path

HOOKS = ("post-commit", "post-merge", "post-rewrite", "post-checkout")

_SHEBANG = b"#!/bin/sh\n"
_BLOCK = re.compile(rb"(?ms)^ *# hookmem:start\b.*?^# hookmem:end\n")
_CALL = re.compile(rb"(?ms)^\{ \[ -O .*?\} </dev/null >/dev/null 2>&1 \|\| :\n")
_SHELL_SHEBANG = re.compile(rb"#! ?(?:\S*/env +|\S*/)(?:sh|bash|dash)(?: +-[a-z]+)* *\n")
# As in a script that is also Python or Tcl, for which a line of shell is an error.
_RUNS_ITSELF = re.compile(rb"""\bexec\b.*\s["']?\$\{?0\}?["']?\s""")
_LFS_HOOK = re.compile(rb'#!/bin/sh\ncommand -v git-lfs .*\ngit lfs post-\w+ "\$@"\n')
_BYTES_THAT_LFS_READS = 1024

_MADE_NOTE = """\
# hookmem made this file. If another tool will not write over it, run `hookmem git uninstall`,
# set that tool up, and run `hookmem git install` again.
"""
_STAND_IN_FOR_LFS = """\
# git-lfs, if set up later, writes its pre-push hook but not this one.
if [ -d "${{0%/*}}/../lfs" ] && grep -qs 'git lfs pre-push' "${{0%/*}}/pre-push"; then
    git lfs {name} "$@" 2>/dev/null || :
fi
"""
_RUN_ORIGINAL = """\
# The hook that was here runs from a twin of this folder, under its own name, among its neighbours.
hookmem_twin=${{0%/*}}.hookmem
[ -d "$hookmem_twin" ] || hookmem_twin=${{0%/*}}/../{twin}
[ -x "$hookmem_twin/{name}" ] || exit 0
for hookmem_file in "${{0%/*}}"/* "${{0%/*}}"/.[!.]*; do
    hookmem_name=${{hookmem_file##*/}}
    case $hookmem_name in {hooks} | *.sample) continue ;; esac
    [ ! -e "$hookmem_file" ] || [ -e "$hookmem_twin/$hookmem_name" ] ||
        ln -s ../{folder}/"$hookmem_name" "$hookmem_twin" 2>/dev/null
done
exec "$hookmem_twin/{name}" "$@"
"""


def new_hook(name: str, script: Path) -> bytes:
    for_lfs = "" if name == "post-rewrite" else _STAND_IN_FOR_LFS.format(name=name)
    return _SHEBANG + _block(_MADE_NOTE + _call(script) + for_lfs)


def wrapper(hook: Path, twin: Path, script: Path) -> bytes:
    chain = _RUN_ORIGINAL.format(
        name=hook.name,
        hooks=" | ".join(HOOKS),
        folder=shlex.quote(hook.parent.name),
        twin=shlex.quote(twin.name),
    )
    return _SHEBANG + _block(_MADE_NOTE + _call(script) + chain)


def takes_block(content: bytes) -> bool:
    is_shell = _SHELL_SHEBANG.match(content) or not content.startswith(b"#!")
    return bool(is_shell) and b"\0" not in content and not _RUNS_ITSELF.search(content)


def with_block(content: bytes, script: Path) -> bytes:
    """Ours goes first, since the rest may exit, and must give the status."""
    if _LFS_HOOK.fullmatch(content):
        # `git lfs install` fails unless the start of the file, less white space, is its own.
        status = '[ "$hookmem_status" = 0 ] || exit "$hookmem_status"\n'
        block = _block(f"hookmem_status=$?\n{_call(script)}{status}")
        return content + b" " * _BYTES_THAT_LFS_READS + block
    start = shebang.end() if (shebang := _SHELL_SHEBANG.match(content)) else 0
    return content[:start] + _block(_call(script)) + content[start:]


def without_block(content: bytes) -> bytes | None:
    """None if the file is ours alone."""
    rest = _BLOCK.sub(b"", content)
    return None if rest == _SHEBANG and b"\n# hookmem made this file." in content else rest


def has_block(content: bytes) -> bool:
    return bool(_BLOCK.search(content))


def is_wrapper(content: bytes) -> bool:
    return b"\nhookmem_twin=" in content


def calls(content: bytes, script: Path) -> bool:
    return os.fsencode(_call(script)) in content


def calling(content: bytes, script: Path) -> bytes:
    return _CALL.sub(lambda _: os.fsencode(_call(script)), content)


def _call(script: Path) -> str:
    """Without `command`, a damaged script would end the whole hook."""
    path = shlex.quote(str(script))
    return f"{{ [ -O {path} ] && command . {path}; }} </dev/null >/dev/null 2>&1 || :\n"


def _block(lines: str) -> bytes:
    start = "# hookmem:start (`hookmem git uninstall` takes this out)"
    return os.fsencode(f"{start}\n{lines}# hookmem:end\n")
