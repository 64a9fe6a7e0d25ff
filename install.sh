#!/bin/sh
# Sets up hookmem's own Python environment, then hands over to `hookmem install`.
set -eu

usage() {
    cat <<'EOF'
Usage: ./install.sh [--yes] [--no-history] [--memory-file NAME] [--embedder NAME] [--llm NAME]
       ./install.sh --try [PATH]

  --try [PATH]        Show the brief that your history (or PATH, or an example) gives. Wires nothing.
  --yes               Do not ask.
  --no-history        Learn only from conversations to come.
  --memory-file NAME  auto (a file that git does not see), none, or a file such as CLAUDE.md.
  --embedder NAME     local, openai, gemini, ollama, or none for keyword search alone.
  --llm NAME          claude-cli (recommended), anthropic, openai, gemini, ollama or none (the default).
  --environment-only  Set up the Python environment and stop, without asking. The plugin uses this.
EOF
}

fail() { printf 'hookmem: %s\n' "$1" >&2; exit "${2:-1}"; }

find_python() {
    for name in ${HOOKMEM_PYTHON:+"$HOOKMEM_PYTHON"} python3 python3.14 python3.13 python3.12 \
        python3.11 "$(uv python find --no-project '>=3.11' 2>/dev/null || true)"; do
        if "$name" -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            python=$name
            return
        fi
    done
    fail "Python 3.11 or newer, with venv, was not found. Install it (apt install python3-venv, \
brew install python, or uv python install), or name one in HOOKMEM_PYTHON."
}

# Changes whenever anything that goes into the environment does.
source_stamp() (
    cd "$source"
    find hook_plugin hooks pyproject.toml requirements.lock -type f ! -name '*.pyc' \
        -exec cksum {} + | LC_ALL=C sort | cksum
)

is_current() {
    [ "$(cat "$1/hookmem-stamp" 2>/dev/null)" = "$stamp" ] &&
        "$1/bin/hookmem" --version >/dev/null 2>&1
}

build_environment() {
    echo "Setting up Python packages. This takes about a minute..."
    if ! "$1/bin/python" -m pip --version >/dev/null 2>&1; then
        (umask 077 && "$python" -m venv --clear "$1")
    fi
    rm -f "$1/hookmem-stamp"
    pip_install "$1" -r "$source/requirements.lock"
    pip_install "$1" --force-reinstall "$source"
    echo "$stamp" >"$1/hookmem-stamp"
}

pip_install() {
    environment=$1
    shift
    output=$("$environment/bin/python" -I -m pip install --no-deps --no-cache-dir --no-input \
        --disable-pip-version-check --quiet "$@" 2>&1 </dev/null) ||
        fail "$output
The packages could not be installed. Check your connection and run this again."
}

replace_environment() {
    (umask 077 && mkdir -p "$home")
    "$venv/bin/hookmem" daemon stop >/dev/null 2>&1 || true
    build_environment "$venv"
    # A hook may have started a daemon on half-replaced code meanwhile.
    "$venv/bin/hookmem" daemon stop >/dev/null
}

# The plugin may be building the same environment in the background.
wait_for_plugin() {
    [ ! -f "$home/install/plugin/lock" ] || "$python" -c \
        'import fcntl, sys; fcntl.flock(open(sys.argv[1]), fcntl.LOCK_SH)' "$home/install/plugin/lock"
}

check_options() {
    while [ $# -gt 0 ]; do
        case $1 in
            -h | --help) usage; exit 0 ;;
            -y | --yes) yes=true ;;
            --try) try=true ;;
            --environment-only) environment_only=true ;;
            --no-history | --llm=* | --embedder=* | --memory-file=*) ;;
            --llm | --embedder | --memory-file) [ $# -gt 1 ] || fail "$1 needs a value." 2; shift ;;
            -*) usage >&2; fail "$1 is not an option." 2 ;;
            *) [ -z "$path" ] || fail "--try takes one path." 2; path=$1 ;;
        esac
        shift
    done
    [ -z "$path" ] || $try || fail "$path is not an option. Did you mean --try $path?" 2
    [ -z "$path" ] || [ -e "$path" ] || fail "$path does not exist."
}

ask() {
    cat <<EOF
hookmem will:
  - set up its own Python environment (about 300 MB) in $venv
  - link the command as $HOME/.local/bin/hookmem
  - add hooks for six of Claude Code's events to ${CLAUDE_CONFIG_DIR:-$HOME/.claude}/settings.json
  - add the MCP server hookmem to ${CLAUDE_CONFIG_DIR:-$HOME}/.claude.json
  - fetch a small embedding model (23 MB), unless --embedder names another
  - keep what it learns in $home
  - keep a memory section in each project where it has something to say
EOF
    if $yes; then return; fi
    [ -t 0 ] || fail "Nothing was changed: there is no terminal to ask on. Add --yes, or see it first with --try."
    printf 'Go ahead? [Y/n] '
    read -r answer || answer=n
    case $answer in '' | [Yy] | [Yy][Ee][Ss]) ;; *) fail "Nothing was changed." ;; esac
}

case $(uname -s) in
    MINGW* | MSYS* | CYGWIN*) fail "hookmem does not run on native Windows yet. Install it inside WSL." ;;
esac
yes=false try=false environment_only=false path=
check_options "$@"
source=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
home=${HOOKMEM_HOME:-$HOME/.hookmem}
case $home in /*) ;; \~/*) home=$HOME/${home#??} ;; *) home=$PWD/$home ;; esac
venv=$home/venv
stamp=$(source_stamp)
# Either would make a fresh environment look as if it had the packages already.
unset PYTHONPATH PYTHONHOME
# pip asks rustc for its version, and rustup would answer by making a folder in HOME.
[ -d "${RUSTUP_HOME:-$HOME/.rustup}" ] || export RUSTUP_HOME=/dev/null

if $try; then
    if ! is_current "$venv"; then
        find_python
        scratch=$(mktemp -d)
        trap 'rm -rf "$scratch"' EXIT
        trap 'exit 1' HUP INT TERM
        venv=$scratch/venv
        export PIP_COMPILE=0 # most of the packages' code will never be run
        build_environment "$venv"
    fi
    "$venv/bin/hookmem" try ${path:+"$path"}
elif $environment_only; then
    is_current "$venv" || { find_python; replace_environment; }
elif is_current "$venv"; then
    exec "$venv/bin/hookmem" install "$@"
else
    find_python
    ask
    wait_for_plugin
    replace_environment
    exec "$venv/bin/hookmem" install --confirmed "$@"
fi
