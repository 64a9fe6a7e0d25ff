"""Numbers, paths and times, as the commands and the viewer show them."""

from datetime import datetime
from pathlib import Path


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def tilde(path: str | Path) -> str:
    home = str(Path.home())
    return f"~{str(path).removeprefix(home)}" if f"{path}/".startswith(f"{home}/") else str(path)


def local_time(stamp: str) -> str:
    try:
        return datetime.fromisoformat(stamp).astimezone().strftime("%Y-%m-%d %H:%M")
    except (ValueError, OverflowError):  # a transcript can have any time
        return stamp
