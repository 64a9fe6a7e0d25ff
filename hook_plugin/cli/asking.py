"""The questions that commands put to a person."""

import re
import sys
from collections.abc import Sequence
from typing import Any, TypeVar

import typer

from hook_plugin.config import parse_value
from hook_plugin.errors import ConfigError, HookmemError

_Choice = TypeVar("_Choice")


def confirm(question: str, yes: bool, default: bool) -> None:
    """Go on only with consent."""
    if yes:
        return
    if not sys.stdin.isatty():
        raise HookmemError("Nothing was changed: there is no terminal to ask on. Add --yes.")
    if not typer.confirm(question, default=default):
        raise HookmemError("Nothing was changed.")


def ask_for_setting(key: str, default: str) -> Any:
    while True:
        try:
            return parse_value(key, typer.prompt("Your choice", default))
        except ConfigError as error:
            print(error)


def ask_which(question: str, default: str, choices: Sequence[_Choice]) -> bool | list[_Choice]:
    """A yes or a no for all of them, or those whose numbers were typed."""
    most = len(choices)
    while True:
        answer = typer.prompt(question, default).strip().lower()
        if answer in ("y", "yes", "n", "no"):
            return answer in ("y", "yes")
        numbers = re.split(r"[,\s]+", answer)
        if all(each.isdecimal() and 1 <= int(each) <= most for each in numbers):
            return [choices[int(each) - 1] for each in dict.fromkeys(numbers)]
        print(f"Answer yes, no, or numbers from 1 to {most} with spaces between them.")
