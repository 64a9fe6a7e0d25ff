#!/bin/sh
# What the Claude Code plugin runs: `plugin.sh EVENT`, `plugin.sh mcp` or `plugin.sh hookmem ARGS`.
# It only finds a Python. Before the first set-up any will do, even one too old for hookmem.

home=${HOOKMEM_HOME:-$HOME/.hookmem}
case $home in /*) ;; \~/*) home=$HOME/${home#??} ;; *) home=$PWD/$home ;; esac
entry=${0%/*}/plugin_entry.py

[ -x "$home/venv/bin/python" ] && exec "$home/venv/bin/python" -I -S "$entry" "$home" "$@"

PATH=$PATH:/usr/local/bin:/opt/homebrew/bin:/usr/bin:/bin
case $1 in
    SessionStart | mcp | hookmem) ;;
    *) exec cat >/dev/null ;; # the sweep after the set-up makes up for this event
esac
for python in ${HOOKMEM_PYTHON:+"$HOOKMEM_PYTHON"} python3 python3.14 python3.13 python3.12 python3.11; do
    "$python" -I -S -c '' </dev/null 2>/dev/null && exec "$python" -I -S "$entry" "$home" "$@"
done

problem='hookmem needs Python 3.11 or newer. Install it, or name one in HOOKMEM_PYTHON.'
[ "$1" = SessionStart ] || { echo "$problem" >&2; exit 1; }
cat >/dev/null
[ "${HOOKMEM_DISABLE:-0}" != 0 ] || echo "{\"systemMessage\": \"$problem\"}"
