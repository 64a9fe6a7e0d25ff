"""Statements are tied to committed code, and checked as that code moves on."""

import json
import shutil
import time
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hook_plugin.git import Git, GitUnavailable
from hook_plugin.sources.code.anchors import Anchor, Code, Finding
from hook_plugin.sources.code.dialects import dialect_of
from hook_plugin.sources.code.mentions import mentions_in
from hook_plugin.sources.code.source import Source
from hook_plugin.sources.code.values import agrees
from tests.conftest import git, make_repository

RETRY = "MAX_RETRIES = 7\n\n\ndef back_off(attempt):\n    return 2**attempt\n"
CSV = "def parse_row(line):\n    return line.split(',')\n\n\ndef read_all(file):\n    return []\n"


class Repository:
    def __init__(self, folder):
        self.folder = folder

    def git(self, *arguments):
        return git(self.folder, *arguments)

    def commit(self, files):
        """A file whose content is None is deleted."""
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Change")
        return self.head()

    def head(self):
        return self.git("rev-parse", "HEAD")

    def say(self, text):
        return Statement(self, text)


class Statement:
    """With one anchor that matters: its value, else its symbol, else its path."""

    def __init__(self, repository, text):
        self.repository, self.said_at, self.previous = repository, repository.head(), None
        with Code(Git(repository.folder)) as code:
            anchors = code.anchors_in(text, self.said_at)
        self.anchor = max(anchors, key=lambda anchor: anchor.kind)

    def check(self):
        """Its path and reason, which an earlier check must make no difference to."""
        head = self.repository.head()
        with Code(Git(self.repository.folder)) as code:
            fresh = code.check(self.anchor, self.said_at, head)
            assert code.check(self.anchor, self.said_at, head, self.previous) == fresh
        self.previous = fresh
        return fresh.path, fresh.reason


class CountingGit:
    def __init__(self, folder):
        self.folder, self.commands, self._git = folder, [], Git(folder)
        self.seconds_left = 30

    def run(self, *arguments, **options):
        self.commands.append(arguments[0])
        return self._git.run(*arguments, **options)

    def start(self, *arguments):
        self.commands.append(arguments[0])
        return self._git.start(*arguments)


@pytest.fixture
def repo(tmp_path):
    return Repository(make_repository(tmp_path / "my shop"))


@pytest.fixture(scope="module")
def anchors_in(tmp_path_factory):
    shop = Repository(make_repository(tmp_path_factory.mktemp("anchors") / "shop"))
    commit = shop.commit(
        {
            "app/retry.py": RETRY + "LIMIT = 7\nPOOL_SIZE = 20\nBATCH = 5_000\nTTL_SECONDS = 300\n",
            "app/csv.py": CSV + "def old_fetch(): ...\ndef flush(): ...\ndef main(): ...\n",
            "app/settings.py": 'USE_TLS = True\nLOG_LEVEL = "info"\nURL = env["DATABASE_URL"]\n',
            "app/legacy.py": "class GitHub: ...\nclass Cart:\n    def total(self): ...\n",
            "app/utils.py": "# ghost_name was here\n",
            "web/utils.py": "",
            "web/Node.js": "export function fetchUser() {}\n",
            "tests/test_retry.py": "MAX_RETRIES = 3\n",
            "config.yaml": "timeout_ms: 3000\npytest: 7\ndb:\n  port: 1\ncache:\n  port: 1\n",
            "docs/user guide.md": "Call ghost_name.\n",
            "docs/übersicht.md": "",
            "Makefile": "all:\n",
        }
    )
    with Code(Git(shop.folder)) as code:

        def described(text):
            anchors = code.anchors_in(text.replace("ROOT", str(shop.folder)), commit)
            return {f"{each.name}={each.value}".strip("=") or each.path for each in anchors}

        yield described


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Retries live in app/retry.py.", {"app/retry.py"}),
        ("See `retry.py:12` and ROOT/app/csv.py.", {"app/retry.py", "app/csv.py"}),
        ("Helpers go in utils.py, or in ./web/utils.py.", {"web/utils.py"}),
        ("The steps are in docs/user guide.md.", {"docs/user guide.md"}),
        ("Read `user guide.md` and übersicht.md.", {"docs/user guide.md", "docs/übersicht.md"}),
        ("The Makefile builds web/ and the docs folder.", {"Makefile", "web", "docs"}),
        ("parse_row calls fetchUser and flush().", {"parse_row", "fetchUser", "flush"}),
        ("`Cart.total` rounds, and so does csv.read_all.", {"total", "read_all"}),
        ("The Cart class uses the flush function.", {"Cart", "flush"}),
        ("The address comes from DATABASE_URL.", {"DATABASE_URL"}),
        ("`MAX_RETRIES = 7`", {"MAX_RETRIES=7"}),
        ("MAX_RETRIES is 7 and we keep POOL_SIZE at 20.", {"MAX_RETRIES=7", "POOL_SIZE=20"}),
        ("timeout_ms is set to 3000 in config.yaml.", {"timeout_ms=3000", "config.yaml"}),
        ("We retry 7 times (`MAX_RETRIES`).", {"MAX_RETRIES=7"}),
        ("BATCH is 5,000, USE_TLS is on.", {"BATCH=5,000", "USE_TLS=on"}),
        ("TTL_SECONDS is 5 minutes.", {"TTL_SECONDS=5 minutes"}),
        ("LOG_LEVEL defaults to INFO.", {"LOG_LEVEL=INFO"}),
        ("In config.yaml the cache port is 1.", {"config.yaml", "port=1"}),
        ("MAX_RETRIES was set to 7; never raise it.", {"MAX_RETRIES=7"}),
        ("See `app/csv.py::parse_row`.", {"app/csv.py", "parse_row"}),
        # The value is not the code's, or is not said to be.
        ("MAX_RETRIES is 3.", {"MAX_RETRIES"}),
        ("MAX_RETRIES must be at least 7.", {"MAX_RETRIES"}),
        ("If USE_TLS is true, the port differs.", {"USE_TLS"}),
        ("MAX_RETRIES is 7, which is too low.", {"MAX_RETRIES"}),
        ("Raise LIMIT from 7 to 9.", {"LIMIT"}),
        ("We raised LIMIT from 5 to 7.", {"LIMIT=7"}),
        # What should go.
        ("Never use `old_fetch`; use fetchUser.", {"fetchUser"}),
        ("We dropped legacy.py.", set()),
        ("We moved from old_fetch to fetchUser.", {"fetchUser"}),
        ("Replace `old_fetch` with `fetchUser` in csv.py.", {"fetchUser", "app/csv.py"}),
        ("Use fetchUser instead of old_fetch.", {"fetchUser"}),
        ("Use fetchUser, not old_fetch.", {"fetchUser"}),
        ("old_fetch and legacy.py are deprecated in favour of fetchUser.", {"fetchUser"}),
        ("Remove old_fetch, parse_row and read_all from csv.py.", {"app/csv.py"}),
        ("old_fetch should not be used.", set()),
        ("`old_fetch` is slow, so we will delete it.", set()),
        ("Do not import from legacy.py, and no more calls to old_fetch.", set()),
        ("fetchUser replaced old_fetch.", {"fetchUser"}),
        ("Don't forget to call flush() to remove stale rows.", {"flush"}),
        ("Never delete legacy.py.", {"app/legacy.py"}),
        ("Never call flush() without the lock.", {"flush"}),
        ("Don't edit csv.py by hand.", {"app/csv.py"}),
        # No code.
        ("We flush the cart total on GitHub with Node.js 20.1.", set()),
        ("See https://example.com/app/retry.py or /etc/config.yaml.", set()),
        ("Run `pytest` before you push to `main`.", set()),
        ("Add a `flush` field to the reply.", set()),
        ("ghost_name and missing.py matter.", set()),
    ],
)
def test_a_statement_is_tied_to_what_it_names_and_counts_on(anchors_in, text, expected):
    assert anchors_in(text) == expected


def test_a_statement_without_code_costs_no_git(repo):
    counting = CountingGit(repo.folder)
    with Code(counting) as code:
        text = "ALWAYS ask first, e.g. on GitHub: it's JavaScript and/or Node.js v20.1, 3 of them."
        assert code.anchors_in(text, repo.head()) == []
    assert counting.commands == []


# Each with the value as `@`: as it was, and reformatted.
SETTINGS = {
    "a.py": ("MAX_A = @\n", "MAX_A: Final[int] = (\r\n    @  # was 9\r\n)\r\n"),
    "b.ts": ("export const MAX_B = @;\n", "/* MAX_B = 7 */\nexport const MAX_B: number =\n  @\n"),
    "c.go": ("const MAX_C = @\n", "const (\n\tOther = 1\n\tMAX_C int = @ // 7\n)\n"),
    "d.rs": ("const MAX_D: u32 = @;\n", "fn f<'a>() {}\npub(crate) const MAX_D: u32 = @_u32;\n"),
    "E.java": ("class E {\n  static final int MAX_E = @;\n}\n", "class E { long MAX_E = @L; }\n"),
    "f.h": ("#define MAX_F @\n", "#ifndef MAX_F\n#  define MAX_F \\\n  (@) /* 7 */\n#endif\n"),
    "g.rb": ("module G\n  MAX_G = @\nend\n", "module G\n\tMAX_G=@ # 7\nend\n"),
    "h.sh": ("MAX_H=@\n", 'export MAX_H="${MAX_H:-@}"\n'),
    "Makefile": ("MAX_I = @\n", "MAX_I ?= @ # 7\n"),
    "j.yaml": ("a:\n  MAX_J: @\nb:\n  MAX_J: 2\n", "b: {MAX_J: 7}\na: {x: 1, 'MAX_J': @}\n"),
    "k.toml": ("[a]\nMAX_K = @\n[b]\nMAX_K = 2\n", "b.MAX_K = 7\n\n[a]\n  MAX_K = @.0\n"),
    "l.json": ('{"a":{"MAX_L":@}}', '{\n  "MAX_L": 7,\n  "a": {\n    "MAX_L": @,\n  }\n}\n'),
    ".env": ("MAX_M=@\n", "# MAX_M=7\nMAX_M='@'\n"),
    "Dockerfile": ("ENV MAX_N @\n", "ENV A=1 \\\n    MAX_N=@ B=7\n"),
    "o.py": ('MAX_O = int(getenv("MAX_O", "@"))\n', "MAX_O = int(\n  getenv('MAX_O', '@'),\n)\n"),
    "p.py": ("MAX_P = @\n", "BASE = @\nMAX_P = BASE\ndef f():\n    MAX_P = 7\n"),
    "q.js": ("module.exports = {\n  MAX_Q: @,\n}\n", "module.exports = { 'MAX_Q': @ };\n"),
}


def test_a_value_survives_reformatting_and_not_a_change_in_any_language(repo):
    def write(form, value):
        files = {path: forms[form].replace("@", value) for path, forms in SETTINGS.items()}
        return repo.commit(files)

    said_at, reformatted, changed = write(0, "7"), write(1, "7"), write(1, "10")
    with Code(Git(repo.folder)) as code:
        for letter, path in zip("ABCDEFGHIJKLMNOPQ", SETTINGS, strict=True):
            [anchor] = code.anchors_in(f"MAX_{letter} is 7.", said_at)
            assert (anchor.kind, anchor.path) == ("value", path)
            assert code.check(anchor, said_at, reformatted).reason == "", path
            finding = code.check(anchor, said_at, changed)
            assert (finding.commit, "10" in finding.reason) == (changed, True), path


# Each with the name as `@`: its definition, and what is left when that goes.
SYMBOLS = {
    "a.py": ("async def @(x):\n    pass\n", '"""\ndef @(x):\n"""\nfrom b import @\n@(1)\n'),
    "b.ts": ("export const @ = async (x) => x\n", "// function @() {}\nif (@(1)) {\n}\n"),
    "c.js": ("class A {\n  @ (x) {\n  }\n}\n", "const a = /['`]/\nconst s = `\n@(x) {`\n"),
    "d.go": ("func (s *Store) @(x int) error {\n}\n", "func f() {\n\ts.@(1)\n}\n"),
    "e.rs": ("pub fn @<T>(x: T) {}\n", "use other::@;\n/// fn @()\n"),
    "F.java": (
        "class F {\n  List<A> @(int x) throws E {\n  }\n}\n",
        "int f() {\n  return @(1);\n}",
    ),
    "g.c": ("static int *\n@(void)\n{\n}\n", "int f(void)\n{\n  @();\n}\n"),
    "h.rb": ("def self.@\nend\n", "# def @\nputs @\n"),
    "i.sh": ("@() {\n  :\n}\n", 'echo "@ is gone"\n'),
    "j.sql": ("CREATE TABLE @ (id int);\n", "-- CREATE TABLE @\n"),
}


def test_only_a_definition_keeps_a_symbol_alive_in_any_language(repo):
    names = {path: f"load_{path[0].lower()}" for path in SYMBOLS}

    def written(form):
        return {path: SYMBOLS[path][form].replace("@", name) for path, name in names.items()}

    said_at = repo.commit(written(0))
    gone = repo.commit(written(1) | {"CHANGES.md": "".join(written(0).values())})
    with Code(Git(repo.folder)) as code:
        for path, name in names.items():
            [anchor] = code.anchors_in(f"{name} is slow.", said_at)
            reason = f"`{name}` has been gone from `{path}` since {gone[:7]}"
            assert code.check(anchor, said_at, gone).reason == reason


@pytest.mark.parametrize(
    ("said", "written", "expected"),
    [
        ("5,000", "5e3", True),
        ("255", "0xFF", True),
        ("1 MB", "1 << 20", True),
        ("300", "5 * 60", True),
        ("5", "5 * 60", False),
        ("-1", "1", False),
        ("30s", "30 * time.Second", True),
        ("30", "Duration::from_secs(60)", False),
        ("7", "None", False),
        ("7", "compute()", None),
        ("true", "False", False),
        ('"a b"', "('a ' 'b')", True),
        ('"info"', '"INFO"', False),
        ('"3.10"', "'3.1'", False),
        ("INFO", "Level.INFO", True),
        ("INFO", "Level.DEBUG", False),
        ("[1, 2]", "( 1, 2, )", True),
        ("[1, 2]", "[1, 2, 3]", False),
        ("7", "9 ** 9 ** 9 ** 9", False),
    ],
)
def test_values_are_compared_by_meaning(said, written, expected):
    assert agrees(said, written, Source("", dialect_of("a.py"))) is expected


def test_a_value_is_doubted_since_the_commit_that_set_it_and_recovers(repo):
    repo.commit({"retry.py": RETRY, "tests/test_retry.py": RETRY, "mail.py": "MAX_RETRIES = 2\n"})
    fact = repo.say("MAX_RETRIES is 7.")
    assert Anchor(**json.loads(json.dumps(asdict(fact.anchor)))) == fact.anchor
    repo.commit({"tests/test_retry.py": "MAX_RETRIES = 1\n", "mail.py": "MAX_RETRIES = 7\n"})
    assert fact.check() == ("retry.py", "")

    raised = repo.commit({"retry.py": RETRY.replace("7", "10")})
    assert fact.check() == ("retry.py", f"said 7; `retry.py` has had 10 since {raised[:7]}")
    repo.commit({"retry.py": None, "net/again.py": "# Moved.\n" + RETRY.replace("7", "10")})
    assert fact.check() == ("net/again.py", f"said 7; `net/again.py` has had 10 since {raised[:7]}")

    repo.commit({"net/again.py": RETRY})
    again = repo.commit({"net/again.py": RETRY.replace("7", "10")})
    fact.check()
    assert fact.previous.commit == again
    repo.commit({"net/again.py": RETRY})
    assert fact.check() == ("net/again.py", "")


def test_a_name_is_followed_to_another_file_but_not_to_a_namesake(repo):
    other = "def parse_row(cells):\n    return dict(cells)\n"
    repo.commit({"csv.py": CSV, "excel.py": other})
    fact = repo.say("`parse_row` in csv.py keeps quotes.")
    repo.commit({"csv.py": "from rows import parse_row\n", "rows.py": CSV})
    assert fact.check() == ("rows.py", "")

    gone = repo.commit({"rows.py": "", "excel.py": None, "xlsx.py": other, "tests/a.py": CSV[:50]})
    assert fact.check() == ("rows.py", f"`parse_row` has been gone from `rows.py` since {gone[:7]}")
    repo.commit({"parsing.py": CSV})
    assert fact.check() == ("parsing.py", "")


def test_a_copy_that_gives_way_to_an_import_is_followed_there(repo):
    repo.commit({"mail.py": RETRY, "limits.py": RETRY})
    fact = repo.say("MAX_RETRIES in mail.py is 7.")
    repo.commit({"mail.py": "from limits import MAX_RETRIES\n"})
    assert fact.check() == ("limits.py", "")
    repo.commit({"limits.py": "POOL_SIZE, MAX_RETRIES = 20, 7\n"})
    assert fact.check() == ("limits.py", "")


def test_a_name_that_its_file_passes_on_is_still_there(repo):
    repo.commit({"csv.py": CSV})
    fact = repo.say("parse_row splits.")
    repo.commit({"csv.py": "import fastcsv\n"})
    assert "gone" in fact.check()[1]
    repo.commit({"csv.py": "import fastcsv\nparse_row = fastcsv.parse_row\n"})
    assert fact.check() == ("csv.py", "")


def test_a_method_belongs_to_its_class_and_the_bases_of_that(repo):
    method = "    def total(self): ...\n"
    repo.commit({"shop.py": f"class Cart:\n{method}class Bill:\n{method}"})
    fact = repo.say("Cart.total rounds down.")
    repo.commit({"shop.py": f"class Sum:\n{method}class Cart(Sum): ...\n"})
    assert fact.check() == ("shop.py", "")
    gone = repo.commit({"shop.py": f"class Cart: ...\nclass Bill:\n{method}"})
    assert fact.check()[1] == f"`Cart.total` has been gone from `shop.py` since {gone[:7]}"


def test_a_name_that_is_defined_outside_holds_while_any_code_uses_it(repo):
    use = 'url = environ["DATABASE_URL"]\n'
    repo.commit({"a.py": use, "b.py": use})
    fact = repo.say("DATABASE_URL must be set.")
    repo.commit({"a.py": ""})
    assert fact.check() == ("b.py", "")
    repo.commit({"b.py": f"# {use}"})
    assert "gone" in fact.check()[1]


def test_a_path_is_followed_through_renames_until_it_is_deleted(repo):
    lines = [f"line_{number} = {number}\n" for number in range(30)]
    repo.commit({"src/größe a.py": "".join(lines[:10]), "src/b.py": CSV})
    file, folder = repo.say("Sizes are in `größe a.py`."), repo.say("Code goes in src/.")
    repo.commit({"src/größe a.py": None, "src/size.py": "".join(lines[3:13])})
    assert file.check() == ("src/size.py", "")
    repo.git("mv", "src", "lib")
    repo.commit({"lib/size.py": "".join(lines[6:16])})
    assert (file.check(), folder.check()) == (("lib/size.py", ""), ("lib", ""))

    gone = repo.commit({"lib/size.py": None})
    assert file.check() == ("lib/size.py", f"`lib/size.py` was deleted in {gone[:7]}")
    repo.commit({"core/size.py": "".join(lines[6:16])})
    assert (file.check(), folder.check()) == (("core/size.py", ""), ("lib", ""))


def test_an_empty_file_follows_its_folder_and_no_other_empty_file(repo):
    repo.commit({"a/__init__.py": "", "a/csv.py": CSV})
    fact = repo.say("Keep a/__init__.py empty.")
    repo.git("mv", "a", "b")
    repo.commit({})
    assert fact.check() == ("b/__init__.py", "")
    gone = repo.commit({"b/__init__.py": None, "c/__init__.py": ""})
    assert fact.check()[1] == f"`b/__init__.py` was deleted in {gone[:7]}"


def test_a_submodule_is_a_path(repo):
    make_repository(repo.folder / "vendor" / "engine")
    repo.commit({})
    fact = repo.say("The engine submodule is pinned.")
    (repo.folder / "vendor" / "engine").rename(repo.folder / "motor")
    repo.commit({})
    assert fact.check() == ("motor", "")
    shutil.rmtree(repo.folder / "motor")
    gone = repo.commit({})
    assert fact.check() == ("motor", f"`motor` was deleted in {gone[:7]}")


def test_another_branch_is_not_said_to_have_removed_anything_until_it_has(repo):
    repo.commit({"retry.py": RETRY.replace("7", "5"), "old.py": CSV})
    repo.git("switch", "-qc", "feature")
    repo.commit(
        {"retry.py": RETRY + "def give_up(): ...", "old.py": None, "new.py": CSV, "x.py": ""}
    )
    texts = ("MAX_RETRIES is 7", "give_up logs", "see x.py", "see new.py", "parse_row splits")
    facts = [repo.say(text) for text in texts]
    repo.git("switch", "-q", "main")
    assert [fact.check() for fact in facts] == [
        ("retry.py", "said 7; `retry.py` has 5 in this checkout"),
        ("retry.py", "`give_up` is not in `retry.py` in this checkout"),
        ("x.py", "`x.py` is not in this checkout"),
        ("old.py", ""),
        ("old.py", ""),
    ]
    repo.git("merge", "-q", "--squash", "feature")
    repo.commit({})
    assert {fact.check()[1] for fact in facts} == {""}

    repo.git("switch", "-qc", "tidy")
    gone = repo.commit({"x.py": None})
    repo.git("switch", "-q", "main")
    repo.commit({"other.py": RETRY[20:]})
    repo.git("merge", "-q", "--no-edit", "tidy")
    assert facts[2].check()[1] == f"`x.py` was deleted in {gone[:7]}"


def test_what_cannot_be_read_is_no_reason_for_doubt(repo, tmp_path):
    repo.commit({"retry.py": RETRY, "csv.py": CSV})
    value, path = repo.say("MAX_RETRIES is 7."), repo.say("See csv.py.")
    for content in (b"\0MAX_RETRIES = 1", b"MAX_RETRIES = 1\n" + b"#" * 9_000_000):
        repo.commit({"retry.py": content})
        assert value.check() == ("retry.py", "")

    symbol = repo.say("parse_row splits.")
    repo.commit({"csv.py": CSV.replace("parse_row", "other"), "all.py": CSV + "#" * 2_000_000})
    assert symbol.check() == ("csv.py", "")

    head = repo.commit({"retry.py": "MAX_RETRIES = 1\n", "csv.py": None, "new.py": CSV + "#"})
    repo.git("config", "uploadpack.allowFilter", "true")
    for name, option in {"shallow": "--depth=1", "partial": "--filter=blob:none"}.items():
        repo.git("clone", "-q", "--no-checkout", option, repo.folder.as_uri(), tmp_path / name)
        with Code(Git(tmp_path / name)) as code:
            for fact in (value, path):
                assert code.check(fact.anchor, fact.said_at, head) == Finding(fact.anchor.path)
            assert code.anchors_in("MAX_RETRIES is 7.", value.said_at) == []
            assert code.anchors_in("See new.py.", head) == [Anchor("path", "new.py")]


def test_with_its_commit_lost_only_a_change_seen_in_history_is_a_doubt(repo):
    repo.commit({"retry.py": RETRY})
    fact = repo.say("MAX_RETRIES is 7.")
    fact.said_at = "1" * 40
    assert fact.check() == ("retry.py", "")
    raised = repo.commit({"retry.py": RETRY.replace("7", "10")})
    assert fact.check()[1] == f"said 7; `retry.py` has had 10 since {raised[:7]}"
    for never_seen in (Anchor("path", "x.py"), Anchor("value", "retry.py", "MAX_RETRIES", "8")):
        fact.anchor, fact.previous = never_seen, None
        assert fact.check()[1] == ""


def test_a_deadline_is_not_taken_for_an_answer(repo):
    with Code(Git(repo.folder, time.monotonic())) as code, pytest.raises(GitUnavailable):
        code.check(Anchor("path", "gone.py"), repo.head(), repo.head())


def test_a_reason_shows_no_secret_and_no_long_value(repo):
    repo.commit({"settings.py": 'DB_PASSWORD = "none"\nAPP_TITLE = "Shop"\n'})
    secret, long = repo.say('DB_PASSWORD is "none".'), repo.say('APP_TITLE is "Shop".')
    repo.commit({"settings.py": f'DB_PASSWORD = "hunter2xyz9"\nAPP_TITLE = "{"la " * 500}"\n'})
    assert "[redacted]" in secret.check()[1]
    assert "hunter2" not in str(secret.previous)
    assert 0 < len(long.check()[1]) < 130


def test_after_an_ordinary_commit_no_anchor_goes_back_to_history(repo):
    def constants(value):
        return "".join(f"LIMIT_{number} = {value}\n" for number in range(20))

    said_at = repo.commit({"a.py": constants(1), "b.py": CSV, "c.py": RETRY})
    anchors = [Anchor("value", "a.py", f"LIMIT_{number}", "1") for number in range(20)]
    anchors += [Anchor("path", "b.py"), Anchor("path", "c.py")]
    broken = repo.commit({"a.py": constants(2), "b.py": None, "c.py": None, "d.py": RETRY})
    with Code(Git(repo.folder)) as code:
        before = {anchor: code.check(anchor, said_at, broken) for anchor in anchors}
    head = repo.commit({"a.py": "import os\n" + constants(2), "d.py": RETRY + "#", "e.py": ""})

    counting = CountingGit(repo.folder)
    with Code(counting) as code:
        for anchor, previous in before.items():
            assert code.check(anchor, said_at, head, previous).reason == previous.reason
    assert counting.commands == ["cat-file", "rev-list"]


PIECES = st.sampled_from([*"`'\"\\()[]{}<>=:;,.#/*-$@ \n1é", "a_b", "def ", " is ", '"""', "not "])


@given(st.lists(PIECES, max_size=30).map("".join), st.sampled_from([*SETTINGS, "a.xml", "a.ini"]))
def test_no_text_is_too_odd_to_read(text, path):
    mentions_in(text)
    source = Source(text + "a_b" + text, dialect_of(path))
    for site in source.sites("a_b"):
        agrees(text, site.value, source)
