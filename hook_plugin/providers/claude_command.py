"""Where Claude Code is, and the environment in which hookmem runs it."""

import os
import pwd
import shutil
from contextlib import suppress
from pathlib import Path

from hook_plugin.calls import ProviderError, ProviderSettings

_IN_HOME = (".local/bin", ".claude/local", ".npm-global/bin", ".bun/bin", ".volta/bin")
_SYSTEM = ("/opt/homebrew/bin", "/home/linuxbrew/.linuxbrew/bin", "/usr/local/bin", "/usr/bin")

_PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY")
# Nothing here can choose an account.
_INHERITED = (
    *("LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"),
    *_PROXIES,
    *map(str.lower, _PROXIES),
)


def find_claude() -> str | None:
    """A link is not resolved: an update moves its target."""
    return _find("claude")


def claude_command(settings: ProviderSettings) -> str:
    chosen = os.path.expanduser(settings.config.get("claude_command") or "")
    command = (os.path.isabs(chosen) and shutil.which(chosen)) or find_claude()
    if not command:
        raise ProviderError(
            "Claude Code's `claude` command was not found. "
            "Run `hookmem config set llm.claude_command PATH` with its absolute path."
        )
    return command


def account_environment(command: str, settings: ProviderSettings) -> dict[str, str]:
    """Built from the config, so that whoever started this process cannot choose who pays."""
    # An npm install starts with `#!/usr/bin/env node`.
    beside = [os.path.dirname(program) for program in (command, _find("node")) if program]
    account = settings.config.get("claude_config_dir")
    user = None
    with suppress(KeyError):  # a container's user may have no name
        user = pwd.getpwuid(os.getuid()).pw_name
    variables = {name: os.environ.get(name) for name in _INHERITED} | {
        "HOME": str(Path.home()),
        # macOS files the login in the keychain under this.
        "USER": user,
        "LOGNAME": user,
        "PATH": os.pathsep.join(dict.fromkeys([*beside, *_SYSTEM, "/bin"])),
        "CLAUDE_CONFIG_DIR": account and os.path.expanduser(account),
        "ANTHROPIC_API_KEY": settings.api_key,
        # Claude Code adds the version itself.
        "ANTHROPIC_BASE_URL": (settings.base_url or "").rstrip("/").removesuffix("/v1"),
    }
    return {name: value for name, value in variables.items() if value}


def _find(program: str) -> str | None:
    home = Path.home()
    folders = [
        # A relative entry would find a program in whichever project we were started from.
        *filter(os.path.isabs, os.get_exec_path()),
        *(str(home / folder) for folder in _IN_HOME),
        *sorted(map(str, home.glob(".nvm/versions/node/*/bin")), reverse=True),
        *_SYSTEM,
    ]
    return shutil.which(program, path=os.pathsep.join(folders))
