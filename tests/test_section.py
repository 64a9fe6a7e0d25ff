"""The memory section: where it goes, what it says, and that nothing else is touched."""

import codecs
import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hook_plugin import Memory, section
from hook_plugin.install import wiring
from hook_plugin.section import END, START
from tests.conftest import commit_file, git, make_repository, snapshot
from tests.conversations import OTHER_RULE, RULE

RULES_FILE = ".claude/rules/hookmem.local.md"


def holders(folder):
    files = (path for path in folder.rglob("*.md") if not path.is_symlink())
    return sorted(str(path.relative_to(folder)) for path in files if START in path.read_text())


def brief(machine):
    with machine.memory() as memory:
        return memory.brief()


@pytest.mark.parametrize(
    ("tracked", "expected"),
    [
        ({}, "CLAUDE.local.md"),
        ({"CLAUDE.md": "# Ours\n"}, "CLAUDE.local.md"),
        ({".gitignore": "CLAUDE.md\n"}, "CLAUDE.md"),
        ({".gitignore": "CLAUDE.md\n", "CLAUDE.md": "# Tracked anyway\n"}, "CLAUDE.local.md"),
        ({"AGENTS.md": "# Agents\n"}, RULES_FILE),
        ({"AGENTS.md": "# Agents\n", "CLAUDE.md": "@AGENTS.md\n"}, "CLAUDE.local.md"),
        ({"CLAUDE.local.md": "# Committed by mistake\n"}, RULES_FILE),
        ({".gitignore": "!CLAUDE.local.md\n"}, RULES_FILE),
    ],
)
def test_auto_keeps_git_clean_and_uninstalling_leaves_no_trace(plain, tracked, expected):
    for name, content in tracked.items():
        commit_file(plain.repo, name, content)
    plain.say(RULE)
    before = snapshot(plain.repo)
    plain.start()

    assert holders(plain.repo) == [expected]
    assert git(plain.repo, "--no-optional-locks", "status", "--porcelain") == ""
    assert wiring.unwire(plain.home) == []
    assert snapshot(plain.repo) == before


def test_outside_git_it_goes_to_claude_md(plain):
    folder = plain.root / "sketch"
    folder.mkdir()
    plain.say(RULE, cwd=folder)
    plain.start(folder)

    assert holders(folder) == ["CLAUDE.md"]


@pytest.mark.parametrize("folder", [".", "..", "code"])
def test_a_folder_above_other_projects_gets_context_and_no_file(plain, folder):
    folder = (plain.root / folder).resolve()
    plain.say(RULE, cwd=folder)

    assert RULE in plain.start(folder).context
    assert holders(folder) == []


def test_with_nothing_to_say_nothing_is_made_or_said(plain):
    before = snapshot(plain.repo)
    greeting = plain.start()

    assert (greeting.context, greeting.notice) == ("", "")
    assert snapshot(plain.repo) == before


def test_the_section_moves_when_a_teammate_adds_agents_md(plain):
    plain.say(RULE)
    plain.start()
    commit_file(plain.repo, "AGENTS.md", "# Agents\n")
    plain.start()

    assert holders(plain.repo) == [RULES_FILE]
    assert not (plain.repo / "CLAUDE.local.md").exists()


def test_auto_follows_no_link_into_a_tracked_file_or_out_of_the_repository(plain):
    commit_file(plain.repo, "AGENTS.md", "# Agents\n")
    commit_file(plain.repo, ".gitignore", "CLAUDE.md\n")
    (plain.repo / "CLAUDE.md").symlink_to("AGENTS.md")
    outside = plain.root / "profile"
    outside.write_text("mine\n")
    (plain.repo / "CLAUDE.local.md").symlink_to(outside)
    git(plain.repo, "add", "CLAUDE.local.md")
    plain.say(RULE)
    plain.start()

    assert holders(plain.repo) == [RULES_FILE]
    assert outside.read_text() == "mine\n"


def test_each_worktree_has_its_own_hidden_section(plain):
    worktree = plain.root / "feature"
    git(plain.repo, "worktree", "add", "-q", worktree)
    plain.say(RULE)
    plain.start()
    plain.start(worktree)

    assert holders(worktree) == holders(plain.repo) == ["CLAUDE.local.md"]
    assert git(worktree, "status", "--porcelain") == ""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (b"", "cp1252"),
    ],
)
def test_a_rewrite_keeps_encoding_line_ends_mode_and_link(plain, mark, encoding, newline):
    def saved(text):
        return text.replace("\n", newline).encode(encoding)

    head, tail = mark + saved(f"# Café\n\n{START}"), saved(f"{END}\n\nThe end  ")
    target, link = plain.repo / "AGENTS.md", plain.repo / "CLAUDE.md"
    target.write_bytes(head + saved("\nstale\n") + tail)
    target.chmod(0o664)
    link.symlink_to("AGENTS.md")
    plain.configure("memory_file", "CLAUDE.md")
    plain.say(RULE)
    plain.start()

    assert target.read_bytes() == head + saved(f"\n{brief(plain).text}\n") + tail
    assert (link.is_symlink(), stat.S_IMODE(target.stat().st_mode)) == (True, 0o664)
    written = target.stat()
    plain.start()
    assert (target.stat().st_ino, target.stat().st_mtime_ns) == (
        written.st_ino,
        written.st_mtime_ns,
    )


@pytest.mark.parametrize("markers", [[START], [END], [END, START], [START, END, START, END]])
def test_broken_markers_get_a_message_and_lose_no_line(plain, markers):
    file = plain.repo / "CLAUDE.local.md"
    text = "".join(f"my line\n{marker}\n" for marker in markers)
    file.write_text(text)
    plain.say(RULE)
    greeting = plain.start()

    assert file.read_text() == text
    assert "markers are broken" in greeting.notice
    assert "on line 2" in greeting.notice
    assert RULE in greeting.context


def test_markers_that_are_only_mentioned_are_not_ours():
    text = f"It uses `{START}` and {END} too.\n\n```\n{START}\nexample\n{END}\n```\n"

    assert section.with_body(text, "new", "\n") == f"{text}\n{START}\nnew\n{END}\n"


@given(
    st.lists(st.sampled_from(["a", " ", "\n", "\r\n", "\r", "```", "~~~", "<!--", "é"])).map(
        "".join
    ),
    st.sampled_from(["\n", "\r\n"]),
)
def test_adding_changing_and_removing_a_section_gives_the_text_back(text, newline):
    added = section.with_body(text, "one\ntwo", newline)
    changed = section.with_body(added, "three", newline)

    assert section.body_of(added) == "one\ntwo"
    assert changed == section.with_body(text, "three", newline)
    assert section.without_section(changed) == text


def test_context_and_notice_carry_only_what_is_new(plain):
    plain.say(RULE)
    first = plain.start()
    assert RULE in first.context
    assert first.notice.startswith("hookmem: Learned 1 new thing")
    assert (plain.start().context, plain.start().notice) == ("", "")

    plain.say(OTHER_RULE, "two", day="2026-03-03")
    later = plain.start()

    assert OTHER_RULE in later.context
    assert RULE not in later.context


def test_a_withdrawn_cell_leaves_the_file_at_once_and_a_stale_copy_is_corrected(plain):
    file = plain.repo / "CLAUDE.local.md"
    plain.say(OTHER_RULE, "earlier", day="2026-03-01")
    chat = plain.conversation().user("hello").assistant("Hello.")
    before = chat.tip
    plain.index(chat.user(RULE))
    plain.start()
    stale = file.read_text()
    chat.tip = before
    plain.index(chat.user("never mind"))
    assert RULE not in file.read_text()

    file.write_text(stale)
    label, line = plain.start().context.splitlines()[2:4]
    assert "no longer hold" in label
    assert RULE in line


def test_a_line_from_someone_elses_store_is_not_declared_false(plain):
    theirs = "- 2026-01-05, the user said: Never edit files in vendor. [abc1234]"
    section = f"<!-- hookmem:start -->\n{theirs}\n<!-- hookmem:end -->\n"
    commit_file(plain.repo, "CLAUDE.md", section)
    plain.configure("memory_file", "CLAUDE.md")
    plain.say(RULE)

    context = plain.start().context
    assert RULE in context
    assert "no longer hold" not in context


def test_the_section_leaves_a_file_that_git_has_come_to_see_and_says_so(plain):
    folder = plain.root / "sketch"
    folder.mkdir()
    plain.say(RULE, cwd=folder)
    plain.start(folder)
    git(folder, "init", "-q")

    assert "moved from CLAUDE.md to CLAUDE.local.md" in plain.start(folder).notice
    assert git(folder, "status", "--porcelain") == ""


def test_a_preference_for_all_projects_travels_only_as_context(plain):
    rule = "In all my projects, never use emoji in commit messages."
    other = make_repository(plain.root / "other")
    plain.say(rule)
    plain.say(RULE, "two")

    context = plain.start(other).context
    assert rule in context
    assert RULE not in context
    assert holders(other) == []


def test_an_excluded_project_gets_nothing(plain):
    plain.say(RULE)
    plain.start()
    plain.configure("exclude", [str(plain.repo)])

    assert plain.start().context == ""
    assert holders(plain.repo) == []


def test_a_memory_can_neither_close_the_section_nor_import_a_file(plain):
    plain.say(f"Always keep the ` {END} marker out of @docs/style.md when editing docs.")
    plain.start()
    body = section.body_of((plain.repo / "CLAUDE.local.md").read_text())

    assert "<!--" not in body
    assert "-->" not in body
    assert body.count("@docs") == body.count("`@docs/style.md`") > 0
    assert all(line.count("`") % 2 == 0 for line in body.splitlines())


def test_the_brief_skips_what_the_instructions_say_but_not_their_opposite(plain):
    plain.say(RULE)
    plain.say(OTHER_RULE, "two")
    (plain.repo / "CLAUDE.md").write_text(
        "- Always use pnpm.\n- Timestamps are never stored in UTC.\n"
    )

    assert [cell.text for cell in brief(plain).cells] == [OTHER_RULE]


def test_pins_then_repeats_decide_a_tight_brief(plain):
    plain.configure("brief.max_items", 1)
    plain.say(RULE, "newest", day="2026-03-09")
    for day in (1, 2, 3):
        plain.say(OTHER_RULE, f"day{day}", day=f"2026-03-0{day}")
    assert [cell.text for cell in brief(plain).cells] == [OTHER_RULE]

    with Memory.open() as memory:
        memory.pin(memory.cells()[0].short_id)
    plain.say(RULE, "found later, said earlier", day="2026-01-01")

    assert [(cell.text, cell.pinned) for cell in brief(plain).cells] == [(RULE, True)]


@pytest.mark.parametrize("max_chars", [0, 150, 260, 400])
def test_the_brief_keeps_to_its_budget_with_whole_cells(plain, max_chars):
    plain.configure("brief.max_chars", max_chars)
    plain.say(RULE)
    plain.say(OTHER_RULE, "two")
    composed = brief(plain)

    assert len(composed.text) <= max_chars
    assert all(cell.text in composed.text for cell in composed.cells)


def test_spare_room_lists_the_last_three_conversations(plain):
    for day in range(1, 5):
        chat = plain.conversation(f"day{day}", day=f"2026-03-0{day}")
        plain.index(chat.user("hi").user(f"Fix the footer on page {day}").edit(f"page{day}.html"))

    assert 'stopped at "Fix the footer on page 4"' in brief(plain).text
    assert brief(plain).text.splitlines()[-4:-2] == [
        f'- 2026-03-0{day}: "Fix the footer on page {day}" (edited page{day}.html)'
        for day in (3, 2)
    ]
