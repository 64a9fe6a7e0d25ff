#!/bin/sh
# Sets up .venv and runs the tests. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."
tests/setup.sh
# The tests start hundreds of processes, and each would compile the package again.
unset PYTHONDONTWRITEBYTECODE
# One more worker than cores, since each often waits for a daemon or the disk.
workers=$(($(getconf _NPROCESSORS_ONLN) + 1))
exec .venv/bin/python -m pytest -n "$workers" --maxprocesses 4 --dist worksteal "$@"
