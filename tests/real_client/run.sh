#!/bin/sh
# Runs the real Claude Code against a mock of the Messages API, with no network but loopback.
# Needs Linux, npm, unshare and ip. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/../.."
version=${CLAUDE_CODE_VERSION:-2.1.358}
tests/setup.sh
npm install --prefix .venv/claude --ignore-scripts --no-audit --no-fund --no-update-notifier \
    "@anthropic-ai/claude-code@$version"
for program in "$PWD"/.venv/claude/node_modules/@anthropic-ai/claude-code-linux-*/claude; do
    [ -z "${HOOKMEM_REAL_CLIENT:-}" ] || break
    export HOOKMEM_REAL_CLIENT="$program"
done
.venv/bin/python -c 'from tests.conftest import fetched_model; fetched_model()'
exec unshare --map-root-user --net sh -c \
    'ip link set lo up && exec .venv/bin/python -m pytest tests/real_client "$@"' sh "$@"
