"""Which files a folder or a glob stands for."""

import os
import subprocess
import sys
from contextlib import suppress

import pytest

from hook_plugin.sources.notes.files import NoteFiles

SHOWN = ["a.md", "docs/B.MD", "docs/adr/1.markdown", "docs/adr/2.mdx", "old [1]/c.md"]
SKIPPED = [
    *["a.txt", ".#a.md", ".obsidian/d.md", "docs/.trash/e.md", "docs/node_modules/x/f.md"],
    *["venv/g.md", "tools/lib/site-packages/h.md"],
]


@pytest.fixture
def base(tmp_path):
    base = tmp_path.resolve() / "a [b]*"
    for name in SHOWN + SKIPPED:
        (base / name).parent.mkdir(parents=True, exist_ok=True)
        (base / name).write_text(name)
    return base


def names(files, base, under=None):
    return sorted(str(path.relative_to(base)) for path, _ in files.walk(under))


@pytest.mark.parametrize(
    ("pattern", "top", "expected"),
    [
        ("", "", SHOWN),
        ("**/*", "", SHOWN),
        ("docs/", "docs", SHOWN[1:4]),
        ("d?cs", "", SHOWN[1:4]),
        ("a.md", "a.md", ["a.md"]),
        ("a.txt", "a.txt", []),
        ("*.md", "", ["a.md"]),
        ("**/*.md", "", ["a.md", "old [1]/c.md"]),
        ("**/adr/**", "", SHOWN[2:4]),
        ("docs/adr/[2-9].*", "docs/adr", ["docs/adr/2.mdx"]),
        ("old [1]", "old [1]", ["old [1]/c.md"]),
        ("docs/../.obsidian", ".obsidian", [".obsidian/d.md"]),
        ("*/.trash", "", ["docs/.trash/e.md"]),
        ("**/node_modules/*/f.md", "", ["docs/node_modules/x/f.md"]),
        ("later/*.md", "later", []),
    ],
)
def test_walking_any_part_agrees_with_the_full_walk(base, pattern, top, expected):
    files = NoteFiles.at(base, pattern)

    assert files.top == base / top
    assert names(files, base) == expected
    assert sorted(name for name in SHOWN + SKIPPED if files.holds(base / name)) == expected
    for under in [base.parent, base, base / "gone", base / "a.md" / "x.md", *base.rglob("*")]:
        below = [name for name in expected if (base / name).is_relative_to(under)]
        assert names(files, base, under) == below


def test_a_pattern_may_be_absolute_or_start_at_home(base, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(base))
    (tmp_path / "link").symlink_to(base / "docs")

    assert names(NoteFiles.at(tmp_path, "~/*.md"), base) == ["a.md"]
    assert NoteFiles.at(base, f"{tmp_path}/link/*.md").top == base / "docs"


def test_no_link_below_the_top_is_followed(base):
    docs = base / "docs"
    (docs / "out").symlink_to(base / "old [1]")
    (docs / "out.md").symlink_to(base / "a.md")
    (docs / "loop").symlink_to(docs)
    (docs / "dangling.md").symlink_to(docs / "gone")
    os.mkfifo(docs / "pipe.md")
    files = NoteFiles.at(docs)

    assert names(files, base) == SHOWN[1:4]
    for under in ("out", "out/c.md", "out.md", "loop/B.MD", "../a.md"):
        assert names(files, base, docs / under) == []


def test_an_environment_of_any_name_and_an_undecodable_name_are_skipped(base):
    (base / "docs" / "pyvenv.cfg").touch()
    with suppress(OSError):  # a Mac refuses such a name
        (base / os.fsdecode(b"caf\xe9.md")).touch()
    files = NoteFiles.at(base)

    assert names(files, base) == ["a.md", "old [1]/c.md"]
    assert names(files, base, base / "docs" / "B.MD") == []


@pytest.mark.skipif(os.geteuid() == 0, reason="root reads everything")
def test_an_unreadable_folder_is_skipped(base):
    (base / "docs").chmod(0o100)
    try:
        assert names(NoteFiles.at(base), base) == ["a.md", "old [1]/c.md"]
        assert names(NoteFiles.at(base), base, base / "docs" / "B.MD") == []
    finally:
        (base / "docs").chmod(0o700)


def test_one_file_is_found_without_listing_its_folder(base, monkeypatch):
    monkeypatch.delattr(os, "scandir")
    [(path, status)] = NoteFiles.at(base).walk(base / "docs" / "B.MD")
    monkeypatch.undo()
    assert (path.name, status.st_size) == ("B.MD", len("docs/B.MD"))


def test_importing_it_loads_no_parser():
    code = "import sys, hook_plugin.sources.notes.files; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"markdown_it", "yaml"}.isdisjoint(loaded)
