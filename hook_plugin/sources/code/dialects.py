"""The little that a file's name says: how it marks comments, and what it is for."""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

from hook_plugin.words import wordset


@dataclass(frozen=True, slots=True)
class Dialect:
    comments: tuple[str, ...]
    is_config: bool = False  # its names are keys
    has_bare_values: bool = False  # text needs no quotes, and ends with the line
    type_is_first: bool = False  # `const Size limit` declares `limit`, not `Size`


_DIALECTS = {
    Dialect(("#",)): "py pyi pyx rb rake gemspec pl pm r jl ex exs cr nim tcl bzl ps1 gemfile",
    Dialect(("//", "/*")): """
        js jsx mjs cjs ts tsx mts cts go rs kt kts scala swift zig proto gradle groovy scss less
    """,
    Dialect(("//", "/*"), type_is_first=True): "c h cc cpp cxx hh hpp m mm java cs dart sol cu",
    Dialect(("//", "/*", "<!--")): "vue svelte astro html htm",
    Dialect(("/*",)): "css",
    Dialect(("--", "/*")): "sql lua hs elm",
    Dialect((";",)): "clj cljs el lisp scm rkt asm",
    Dialect(("%",)): "erl hrl tex",
    Dialect(("#",), has_bare_values=True): """
        sh bash zsh fish mk makefile gnumakefile justfile dockerfile containerfile cmake am ac
    """,
    Dialect(("#",), is_config=True): "toml",
    Dialect(("//", "/*"), is_config=True): "json jsonc json5",
    Dialect(("<!--",), is_config=True): "xml csproj props plist",
    Dialect(("#",), is_config=True, has_bare_values=True): "yaml yml env envrc properties",
    Dialect(("#", ";"), is_config=True, has_bare_values=True): "ini cfg conf cnf editorconfig",
}
_BY_ENDING = {ending: each for each, endings in _DIALECTS.items() for ending in endings.split()}
_UNKNOWN = Dialect(("#", "//", "/*"))

_PROSE_ENDINGS = wordset("""
    md mdx markdown rst txt adoc asciidoc org rdoc pod po pot log lock map svg csv tsv jsonl
    ipynb patch diff snap sum 1 3 5 8
""")
_PROSE_NAMES = wordset("readme changelog changes history news license copying authors notice todo")
_ASIDE = wordset("""
    test tests testing testdata spec specs e2e fixture fixtures mock mocks conftest example
    examples sample samples demo doc docs bench benches benchmark benchmarks vendor vendored
    third dist min node_modules
""")
_TEST_CLASS = re.compile(r"[a-z](?:Tests?|Spec)\.\w+$")


class Standing(IntEnum):
    """Where a name is looked for first."""

    SOURCE = 0
    ASIDE = 1  # tests, examples and copies
    PROSE = 2


def dialect_of(path: str) -> Dialect:
    name = path.rpartition("/")[2].lower()
    if name == "cmakelists.txt":
        return _BY_ENDING["cmake"]
    # The first part names the kind in `.env.local` and `Dockerfile.dev`.
    known = (_BY_ENDING[part] for part in reversed(name.split(".")) if part in _BY_ENDING)
    return next(known, _UNKNOWN if "." in name else _BY_ENDING["sh"])


@lru_cache(maxsize=4096)
def standing_of(path: str) -> Standing:
    name = path.rpartition("/")[2].lower()
    is_prose = name in _PROSE_NAMES or ("." in name and name.rpartition(".")[2] in _PROSE_ENDINGS)
    if (is_prose and name != "cmakelists.txt") or "-lock." in name:
        return Standing.PROSE
    folders = path.lower().split("/")[:-1]
    # Java's `com/example/` is a package.
    if "main" in folders[1:] and folders[folders.index("main", 1) - 1] == "src":
        folders = folders[: folders.index("main", 1)]
    parts = {*folders, *re.split(r"[-_./]", "/".join([*folders, name]))}
    return Standing.ASIDE if parts & _ASIDE or _TEST_CLASS.search(path) else Standing.SOURCE


def stem_of(path: str) -> str:
    name = path.rpartition("/")[2]
    return name.rpartition(".")[0] or name
