"""`hookmem config`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from hook_plugin import client
from hook_plugin.cli.common import JsonOption, ProjectOption, print_json
from hook_plugin.cli.providers import explain_choice, print_cleared
from hook_plugin.config import SETTINGS, Config, parse_value, set_value
from hook_plugin.display import tilde
from hook_plugin.errors import ConfigError, HookmemError
from hook_plugin.home import Home
from hook_plugin.memory.configuring import choose
from hook_plugin.memory.workspace import Workspace, locate
from hook_plugin.store.registry import Registry

app = typer.Typer(help="Read and change settings.", no_args_is_help=True)


@app.command("get")
def get_setting(
    key: Annotated[str | None, typer.Argument(help="Such as brief.max_items.")] = None,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a setting, or with no key all of them."""
    with Workspace.named(Home.locate(), project) as workspace:
        config = workspace.config
    value = config[key] if key else {name: config[name] for name in SETTINGS}
    if as_json:
        print_json(value)
    elif isinstance(value, dict):
        print("\n".join(f"{name}: {_shown(each)}" for name, each in value.items()))
    else:
        print(_shown(value))


@app.command("set", context_settings={"ignore_unknown_options": True})
def set_setting(
    key: Annotated[str, typer.Argument(help="Such as brief.max_items.")],
    value: Annotated[str, typer.Argument(help="As in YAML. null restores the default.")],
    project: Annotated[
        str | None,
        typer.Option(
            metavar="DIR", help="Set memory_file, notes.paths or git.trunk for this project alone."
        ),
    ] = None,
) -> None:
    """Change a setting."""
    home = Home.locate()
    parsed = parse_value(key, value)
    if project:
        set_value(file := _project_file(home, key, project), key, parsed)
    else:
        file = home.config
        print_cleared(choose(home, key, parsed))
    try:
        config = Config.load(home.config, file)
    except ConfigError as error:
        raise ConfigError(f"{key} was set, but another mistake remains. {error}") from None
    print(f"{key} is now {_shown(config[key])}, in {tilde(file)}.")
    if key.endswith(".provider"):
        explain_choice(home, key.partition(".")[0])
    if key == "notes.paths":
        client.wake_if_running(str(home.path))
        if parsed and not project:
            print("An absolute path is searched from all projects, and a relative one in each.")


def _project_file(home: Home, key: str, project: str) -> Path:
    if key not in ("memory_file", "notes.paths", "git.trunk"):
        raise HookmemError(f"{key} holds for all projects. Set it without --project.")
    with Registry(home) as registry:
        return home.project_config(locate(registry, project).project.id)


def _shown(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
