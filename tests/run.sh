#!/bin/sh
# Sets up .venv and runs the tests. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."
tests/setup.sh
exec .venv/bin/python -m pytest -n auto --maxprocesses 4 "$@"
