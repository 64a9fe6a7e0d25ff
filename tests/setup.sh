#!/bin/sh
# Makes .venv: the locked packages, the development tools, this checkout, and the hook managers
# that come from npm.
set -eu
cd "$(dirname "$0")/.."
stamp=$(cat pyproject.toml requirements.lock | cksum)
if [ "$(cat .venv/stamp 2>/dev/null)" != "$stamp" ]; then
    "${HOOKMEM_PYTHON:-python3}" -m venv .venv
    .venv/bin/python -m pip install --quiet 'pip>=25.1'
    .venv/bin/python -m pip install --quiet --no-compile -r requirements.lock --group dev --editable .
    echo "$stamp" >.venv/stamp
fi

managers='husky@9.1.7 lefthook@2.3.3'
if [ "$(cat .venv/npm/stamp 2>/dev/null)" != "$managers" ] && command -v npm >/dev/null; then
    # Their install scripts would put hooks into this checkout.
    npm install --prefix .venv/npm --ignore-scripts --no-audit --no-fund --no-update-notifier $managers
    echo "$managers" >.venv/npm/stamp
fi
