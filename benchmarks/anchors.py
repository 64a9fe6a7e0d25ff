"""Whether facts turn doubtful when the code outdates them, and only then, in any repository.

Facts about files, symbols and values are planted at an old commit. The branch then moves forward
in a few steps, and each fact is scored at each. One that got no anchor counts as never doubted.

What is true is decided with none of the product's code: by `ast`, `json`, `tomllib` and PyYAML,
by Pygments' lexers for other languages, and by git's rename detection. Left out, and counted:
facts whose fate those cannot decide (a value that is no longer a literal, a name that a lexer
sees only in use, a move among namesakes), and cells that another fact superseded. Never planted:
names in tests, values other than short literals, and names with a namesake, unless the fact gives
the file. Outdated facts are rare, so equally many are drawn from those that last and those that
do not.
"""

import argparse
import ast
import json
import random
import re
import subprocess
import tomllib
import warnings
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import dropwhile
from pathlib import Path, PurePosixPath

import yaml
from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Comment, Keyword, Name, Number, String

from benchmarks.scratch import scratch_home
from hook_plugin import Memory

WORDINGS = {
    "path": [
        "The {topic} logic lives in {path}.",
        "Look at `{path}` before you touch {topic}.",
        "{path} is where {topic} gets handled",
        "Don't edit {path} without checking {topic} first.",
        "For {topic}, see {path}; it has the details.",
    ],
    "symbol": [
        "`{name}` takes care of {topic}.",
        "{code} in {path} is what {topic} relies on.",
        "Always go through {code} for {topic}.",
        "The {topic} bug came from {code} (`{path}`), so test it well.",
        "Keep {code} fast, because {topic} hits it a lot",
    ],
    "value": [
        "`{name} = {value}` because of {topic}.",
        "{code} is {value}, which {topic} depends on.",
        "{code} is set to {value} in {path} for {topic}.",
        "We keep {code} at {value} for the sake of {topic}.",
        "In `{path}`, `{name}` defaults to `{value}`; {topic} needs that.",
        "For {topic} we settled on {value} for {code}.",
    ],
}
TOPICS = "billing search export login upload startup caching reporting checkout onboarding"
LEXED = "js jsx mjs cjs ts tsx go rs java kt swift c h cc cpp m mm cs rb php sh"
DECLARING = {"function", "func", "fn", "def", "class", "struct", "enum", "trait", "interface"}
TESTS = re.compile(
    r"(?i:(^|[/_.-])(tests?|specs?|examples?|fixtures?|testdata)([/_.-]|$))|Tests?\."
)
COMPUTED = object()


@dataclass
class Parsed:
    """What a file defines. Each value is a literal or COMPUTED."""

    symbols: set = field(default_factory=set)
    values: dict = field(default_factory=lambda: defaultdict(list))
    mentioned: set = field(default_factory=set)  # where a lexer may have missed a definition

    def defines(self, name):
        return name in self.symbols or name in self.values


@dataclass(frozen=True)
class Fact:
    kind: str
    path: str
    name: str = ""
    value: object = None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", type=Path, nargs="+")
    parser.add_argument("--commits", type=int, default=1000, help="how far back to start")
    parser.add_argument("--steps", type=int, default=3)
    parser.add_argument("--facts", type=int, default=30, help="at most, of each kind and fate")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--mistakes", action="store_true", help="print each one")
    options = parser.parse_args()
    totals = Counter()
    for repository in (each.resolve() for each in options.repositories):
        with scratch_home("none") as root:
            git(root, "clone", "-q", "--no-checkout", repository, "clone")
            counts = measure(root / "clone", options)
        report(repository.name, counts)
        totals += counts
    for kind in WORDINGS:
        report(f"all {kind}s", Counter({key: n for key, n in totals.items() if key[0] == kind}))
    report("all", totals)


def measure(clone, options) -> Counter:
    commits = git(clone, "rev-list", "--first-parent", f"-n{options.commits}", "HEAD").split()[::-1]
    # The first commits of a young repository have next to nothing to talk about.
    enough = size(clone, commits[-1]) / 5
    commits = list(dropwhile(lambda commit: size(clone, commit) < enough, commits))
    steps = range(1, options.steps + 1)
    stops = sorted({-(-(len(commits) - 1) * step // options.steps) for step in steps})
    truth = Truth(clone, commits)
    facts = planted(truth, stops[-1], options)
    counts = Counter()
    for stop, doubts in zip(stops, replay(clone, commits, stops, list(facts)), strict=True):
        for text, fact in facts.items():
            names_file = PurePosixPath(fact.path).name in text
            is_file_gone = names_file and truth.is_outdated(Fact("path", fact.path), stop)
            is_outdated = is_file_gone or truth.is_outdated(fact, stop)
            if is_outdated is None or text not in doubts:
                counts[fact.kind, None, False] += 1
                continue
            counts[fact.kind, is_outdated, doubts[text]] += 1
            if options.mistakes and is_outdated != doubts[text]:
                print("missed" if is_outdated else "doubted", commits[stop][:7], fact.path, text)
    return counts


def size(clone, commit) -> int:
    return git(clone, "ls-tree", "-r", commit).count("\n")


def replay(clone, commits, stops, texts):
    """At each stop, whether each statement that was not superseded is doubted."""
    git(clone, "remote", "remove", "origin")
    git(clone, "checkout", "-qf", "-B", "main", commits[0])
    with Memory.open(clone) as memory:
        said = {memory.remember(text).id: text for text in texts}
    for stop in stops:
        git(clone, "reset", "-q", "--hard", commits[stop])
        with Memory.open(clone) as memory:
            cells = memory.cells(history=True)
        kept = [cell for cell in cells if cell.id in said and cell.status != "superseded"]
        yield {said[cell.id]: cell.status == "doubtful" for cell in kept}


def report(label, counts) -> None:
    def share(is_outdated):
        doubted = sum(n for key, n in counts.items() if key[1:] == (is_outdated, True))
        total = sum(n for key, n in counts.items() if key[1] is is_outdated)
        return f"{doubted:>4} of {total:<4} {doubted / max(total, 1):6.1%}"

    left_out = sum(n for key, n in counts.items() if key[1] is None)
    print(f"{label:<22} outdated {share(True)}   others {share(False)}   left out {left_out}")


def planted(truth, last, options) -> dict[str, Fact]:
    chance = random.Random(options.seed)
    candidates = list(truth.facts())
    chance.shuffle(candidates)
    drawn, names, facts = Counter(), set(), {}
    for fact in candidates:
        group = fact.kind, truth.is_outdated(fact, last)
        if group[1] is not None and drawn[group] < options.facts and fact.name not in names:
            drawn[group] += 1
            names.add(fact.name or None)
            facts[worded(fact, truth, chance)] = fact
    return facts


def worded(fact, truth, chance) -> str:
    has_namesake = len(truth.definers(0)[fact.name]) > 1
    is_plain = not re.search(r"_|[a-z][A-Z]", fact.name)
    needs_path = has_namesake or (is_plain and fact.kind != "path")
    wordings = [each for each in WORDINGS[fact.kind] if "{path}" in each or not needs_path]
    short = PurePosixPath(fact.path).name
    is_unique = sum(path.rpartition("/")[2] == short for path in truth.files(0)) == 1
    value = json.dumps(fact.value, ensure_ascii=False)
    if type(fact.value) is int and chance.random() < 0.3:
        value = f"{fact.value:,}"
    return chance.choice(wordings).format(
        topic=chance.choice(TOPICS.split()),
        path=short if is_unique and "." in short and chance.random() < 0.5 else fact.path,
        name=fact.name,
        code=f"`{fact.name}`" if is_plain or chance.random() < 0.5 else fact.name,
        value=value,
    )


class Truth:
    """Commits are named by their number, from 0 for the oldest."""

    def __init__(self, clone, commits):
        self.clone, self.commits = clone, commits
        for method in ("files", "parsed", "definers", "renames"):
            setattr(self, method, cache(getattr(self, method)))

    def files(self, at) -> dict[str, str]:
        listing = git(self.clone, "ls-tree", "-rz", self.commits[at]).split("\0")[:-1]
        entries = (line.split("\t", 1) for line in listing)
        return {path: entry.split()[2] for entry, path in entries if entry.startswith("100")}

    def parsed(self, path, blob) -> Parsed | None:
        ending = path.rpartition(".")[2]
        if ending in ("py", "json", "toml", "yaml", "yml", *LEXED.split()):
            text = git(self.clone, "cat-file", "blob", blob)
            with suppress(SyntaxError, ValueError, RecursionError, yaml.YAMLError):
                return parse(ending, text) if len(text) < 300_000 else None
        return None

    def definers(self, at) -> dict[str, set]:
        paths = defaultdict(set)
        for path, blob in self.files(at).items():
            if not TESTS.search(path) and (parsed := self.parsed(path, blob)):
                for name in (*parsed.symbols, *parsed.values):
                    paths[name].add(path)
        return paths

    def renames(self, at) -> dict[str, str]:
        options = ("-r", "-z", "-M", "-l0", "--diff-filter=R", "--name-status")
        fields = git(self.clone, "diff-tree", *options, *self.commits[at - 1 : at + 1]).split("\0")
        return dict(zip(fields[1::3], fields[2::3], strict=True))

    def facts(self):
        for path, blob in self.files(0).items():
            yield Fact("path", path)
            if TESTS.search(path) or not (parsed := self.parsed(path, blob)):
                continue
            for name in sorted(parsed.symbols):
                if re.fullmatch(r"(?!__)\w{4,}", name):
                    yield Fact("symbol", path, name)
            for name, (value, *others) in parsed.values.items():
                is_short = re.fullmatch(r"[\w./:-]{1,30}", str(value)) and value is not None
                if is_short and not others and re.fullmatch(r"[^\W\d][\w-]{3,}", name):
                    yield Fact("value", path, name, value)

    def is_outdated(self, fact, at) -> bool | None:
        """None if that cannot be decided."""
        files, path = self.files(at), fact.path
        if path not in files:
            for step in range(1, at + 1):
                path = self.renames(step).get(path, path)
        if fact.kind == "path":
            return path not in files
        own = self.parsed(path, files[path]) if path in files else Parsed()
        if own is None:
            return None
        if not own.defines(fact.name):
            before = self.definers(0)[fact.name]
            new = self.definers(at)[fact.name] - before
            if fact.name in own.mentioned or (new and len(before) + len(new) > 2):
                return None
            if not new:
                others = (self.parsed(*each) for each in files.items() if not TESTS.search(each[0]))
                is_used = any(each and fact.name in each.mentioned for each in others)
                return None if is_used else True
            [path] = new
            own = self.parsed(path, files[path])
        if fact.kind == "symbol":
            return False
        values = own.values.get(fact.name, [])
        if len(values) != 1 or values[0] is COMPUTED:
            return None
        return values[0] != fact.value and str(values[0]) != str(fact.value)


def parse(ending, text) -> Parsed:
    parsed = Parsed()
    if ending == "py":
        with warnings.catch_warnings(action="ignore"):
            read_python(ast.parse(text), parsed)
    elif load := {"json": json.loads, "toml": tomllib.loads}.get(ending):
        read_data(load(text), parsed)
    elif ending in ("yaml", "yml"):
        read_data(list(yaml.safe_load_all(text)), parsed)
    else:
        read_tokens(find_lexer_class_for_filename(f"a.{ending}")().get_tokens(text), parsed)
    return parsed


def read_python(node, parsed, is_local=False) -> None:
    for child in ast.iter_child_nodes(node):
        is_function = isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef)
        if is_function or isinstance(child, ast.ClassDef):
            parsed.symbols.add(child.name)
        elif isinstance(child, ast.Assign | ast.AnnAssign):
            value = COMPUTED
            with suppress(ValueError, TypeError):
                value = ast.literal_eval(child.value)
            for target in getattr(child, "targets", None) or [child.target]:
                if isinstance(target, ast.Name) and not is_local:
                    parsed.values[target.id].append(COMPUTED if type(value) is bytes else value)
                elif isinstance(target, ast.Attribute):
                    parsed.values[target.attr].append(COMPUTED)
        read_python(child, parsed, is_local or is_function)


def read_data(data, parsed) -> None:
    if isinstance(data, dict):
        for key, value in data.items():
            is_literal = isinstance(value, str | int | float)
            parsed.values[str(key)].append(value if is_literal else COMPUTED)
    for child in data.values() if isinstance(data, dict) else data if type(data) is list else ():
        read_data(child, parsed)


def read_tokens(stream, parsed) -> None:
    tokens = []
    for kind, text in stream:
        if kind in Comment.Preproc:
            parsed.mentioned.update(re.findall(r"\w+", text))
        elif kind in String and tokens and tokens[-1][0] is String:
            tokens[-1] = String, tokens[-1][1] + text
        elif kind in String and kind not in String.Doc:
            tokens.append((String, text))
        elif kind not in Comment and kind not in String.Doc and (text.strip() or "\n" in text):
            tokens.append((kind, text.strip()))
    texts = ["", *(text for _, text in tokens), "", "", ""]
    for index, (kind, name) in enumerate(tokens):
        before, _, sign, value, end = texts[index : index + 5]
        if kind not in Name:
            continue
        parsed.mentioned.add(name)
        is_declared = before in DECLARING and tokens[index - 1][0] in Keyword
        is_declared &= sign in ("(", "{", "<", "", "extends", "implements")
        is_function = kind is Name.Function and sign == "(" and before not in (".", "::", "", "new")
        if is_declared or is_function:
            parsed.symbols.add(name)
        elif sign == "=" and value != "=" and (name.isupper() or before in ("const", "final")):
            is_whole = end in (";", "") and index + 2 < len(tokens)
            parsed.values[name].append(literal(*tokens[index + 2]) if is_whole else COMPUTED)


def literal(kind, text):
    with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        if kind in Number or kind is String or text in ("true", "false"):
            value = ast.literal_eval(text.title() if text.isalpha() else text)
            return value if isinstance(value, str | int | float) else COMPUTED
    return COMPUTED


def git(folder, *arguments) -> str:
    done = subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True)
    return done.stdout.decode(errors="replace")


if __name__ == "__main__":
    main()
