"""The public surface as lines of text, read off the real objects."""

import asyncio
import dataclasses
import enum
import inspect
import json
import re
import subprocess

import typer.main

import hook_plugin
from hook_plugin import plugins, records, section
from hook_plugin.cli.app import app
from hook_plugin.config import SETTINGS
from hook_plugin.mcp.server import build_server
from tests.conftest import CHECKOUT

# The first is how `doctor` talks to a hook, and the second is an example in a message.
PRIVATE_VARIABLES = {"HOOKMEM_RECEIPT", "HOOKMEM_KEY"}


def commands(command=None, name="hookmem"):
    """Each by its full name, with its parameters. What the help hides is private."""
    command = command or typer.main.get_command(app)
    yield name, [each for each in command.params if not getattr(each, "hidden", False)]
    for word, inner in getattr(command, "commands", {}).items():
        if not inner.hidden:
            yield from commands(inner, f"{name} {word}")


def command_lines():
    for name, parameters in commands():
        yield f"command {name}"
        arguments = [each for each in parameters if each.param_type_name == "argument"]
        for at, each in enumerate(arguments, start=1):
            traits = " optional" * (not each.required) + " many" * (each.nargs == -1)
            yield f"command {name} <argument {at}>{traits}"
        for each in (each for each in parameters if each not in arguments):
            for flag in each.opts:
                default = "" if each.default is None else f" = {each.default}"
                yield f"command {name} {flag}" + ("" if each.is_flag else f" VALUE{default}")
                if isinstance(kind := each.type_descriptor.annotation, enum.EnumType):
                    yield from (f"command {name} {flag} {choice}" for choice in kind)
    usage = subprocess.check_output(["sh", CHECKOUT / "install.sh", "--help"], text=True)
    for flag in re.findall(r"--[a-z-]+", usage):
        yield f"command install.sh {flag}"
    for file in (CHECKOUT / "commands").glob("*.md"):
        yield f"command /hookmem:{file.stem}"


def tool_lines():
    for tool in asyncio.run(build_server(None).list_tools()):
        yield f"tool {tool.name}"
        for name, schema in tool.input_schema.get("properties", {}).items():
            forms = [each for each in schema.get("anyOf", [schema]) if each["type"] != "null"]
            default = f" = {json.dumps(schema['default'])}" if "default" in schema else ""
            yield f"tool {tool.name} {name}: {'|'.join(each['type'] for each in forms)}{default}"
            for choice in (choice for each in forms for choice in each.get("enum", ())):
                yield f"tool {tool.name} {name} {choice}"


def hookspec_lines():
    for name, function in vars(plugins.Hooks).items():
        if options := getattr(function, "hookmem_spec", None):
            yield f"hookspec {name}" + " first result" * options["firstresult"]
            yield from (f"hookspec {name} {each}" for each in _parameters(function))


def setting_lines():
    for key, setting in SETTINGS.items():
        yield f"setting {key} = {json.dumps(setting.default)}"
    files = [*CHECKOUT.glob("hook_plugin/**/*.py"), *CHECKOUT.glob("hooks/*.*")]
    source = "".join(file.read_text() for file in (*files, CHECKOUT / "install.sh"))
    names = re.findall(r"\bHOOKMEM_[A-Z_]+|\bCLAUDE_(?:CONFIG|PROJECT)_DIR", source)
    yield from (f"variable {name}" for name in set(names) - PRIVATE_VARIABLES)
    yield from (f"marker {each}" for each in (section.START, section.END))


def python_lines():
    for name in hook_plugin.__all__:
        yield f"python {name}"
        if inspect.isclass(value := getattr(hook_plugin, name)):
            yield from (f"python {name}{line}" for line in _class_lines(value))
    values = {
        "Cell.type": records.CellType,
        "Cell.status": records.Status,
        "Cell.said_by": records.Speaker,
        "Source.kind": records.Origin,
    }
    yield from (f"python {name} {each}" for name, kind in values.items() for each in kind)


def _class_lines(kind):
    if issubclass(kind, enum.Enum):
        yield from (f".{each.name} = {each.value!r}" for each in kind)
        return
    bases = [each for each in kind.__mro__[1:] if each.__name__ in hook_plugin.__all__]
    yield from (f" extends {each.__name__}" for each in bases)
    # Users make errors and what a plugin gives or takes. They only read the rest.
    is_made = kind is records.Turn or kind.__module__ == "hook_plugin.calls"
    if is_made and inspect.isfunction(kind.__init__):
        yield from (f"() {each}" for each in _parameters(kind.__init__))
    names = {name for name in dir(kind) if name[0] != "_" or name == "__enter__"}
    for name in names.difference(dir(Exception), *map(dir, bases)):
        member = getattr(kind, name)
        if inspect.isroutine(member):
            yield f".{name}() -> {_plain(inspect.signature(member).return_annotation)}"
            yield from (f".{name}() {each}" for each in _parameters(member))
        elif isinstance(member, property):
            yield f".{name}: {_plain(inspect.signature(member.fget).return_annotation)}"
        else:
            [field] = (each for each in dataclasses.fields(kind) if each.name == name)
            yield f".{name}: {_plain(field.type)}"


def _parameters(function):
    """One to a line, so that a new one with a default breaks no promise."""
    given = inspect.signature(function).parameters.values()
    public = (each for each in given if each.name != "self" and each.name[0] != "_")
    for at, each in enumerate(public, start=1):
        place = "keyword" if each.kind is each.KEYWORD_ONLY else f"#{at}"
        default = "" if each.default is each.empty else f" = {each.default!r}"
        yield f"{place} {each.name}{default}"


def _plain(annotation):
    """Without modules, which are private."""
    text = annotation.__name__ if type(annotation) is type else str(annotation)
    return re.sub(r"<enum '\w+'>", "str", re.sub(r"(?:\w+\.)+", "", text))
