#!/bin/sh
# Makes .venv: the locked packages, the development tools, and this checkout.
set -eu
cd "$(dirname "$0")/.."
stamp=$(cat pyproject.toml requirements.lock | cksum)
[ "$(cat .venv/stamp 2>/dev/null)" != "$stamp" ] || exit 0
"${HOOKMEM_PYTHON:-python3}" -m venv .venv
.venv/bin/python -m pip install --quiet 'pip>=25.1'
.venv/bin/python -m pip install --quiet -r requirements.lock --group dev --editable .
echo "$stamp" >.venv/stamp
