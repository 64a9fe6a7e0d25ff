"""The remote's address. It may hold a password, so it has a file of its own and is never shown."""

import os
import re

from hook_plugin.errors import SyncError
from hook_plugin.home import Home, make_private_folder
from hook_plugin.textfile import write_atomically

# A user's name alone may be a token, and so may anything in a query.
_CREDENTIALS = re.compile(r"(?<=://)[^\s'\"]*@|(?<=\S)\?[^\s'\"]+")
_HAS_A_HOST = re.compile(r"[^/]+:")


def parse(typed: str) -> str:
    """A path is made absolute, since the next sync runs from another folder."""
    address = typed.strip()
    if not address.isprintable() or address[:1] in "-" or re.match(r"(?:ext|fd)::", address):
        raise SyncError(
            "That is no address of a git repository. Give a URL, such as "
            "git@github.com:you/memory.git, or the path of a bare repository."
        )
    return address if _HAS_A_HOST.match(address) else os.path.abspath(os.path.expanduser(address))


def shown(address: str) -> str:
    if "://" not in address:
        return re.sub(r"^[^/:@]*:[^/]*@", "", address)
    return re.sub(r"(?<=://).*@", "", address).partition("?")[0]


def without_credentials(message: str, address: str) -> str:
    """For what git says. It may quote the address whole, or take it apart in its own way."""
    message = _CREDENTIALS.sub("", message.replace(address, shown(address)))
    login = re.search(r"://(.*)@", address)
    for secret in re.split(r"[:/@]", login[1]) if login and login[1] != "git" else ():
        message = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "…", message) if secret else message
    return message


def load(home: Home) -> str | None:
    try:
        return os.fsdecode((home.sync / "remote").read_bytes()).strip() or None
    except FileNotFoundError:
        return None


def save(home: Home, address: str) -> None:
    write_atomically(make_private_folder(home.sync) / "remote", os.fsencode(address))
