"""Picking work up again: at a fresh start, and after a compaction."""

from datetime import UTC, datetime, timedelta

import pytest

from hook_plugin import client
from hook_plugin.memory.session import greet
from hook_plugin.memory.workspace import Workspace
from hook_plugin.recall.stopping import last_words
from hook_plugin.sources.notes.echoes import without_echoes
from tests.conftest import git
from tests.conversations import OTHER_RULE, REJECTED, RULE
from tests.repositories import commit, switch

EXPORT = "Add a CSV export to the orders page"
ENDING = "The export button is in place. The streaming test still fails on empty carts."
TASK = "We still need to add an index on orders.created_at later, not now."
EVERYWHERE = "In all my projects, never use emoji in commit messages."


def work(machine, request=EXPORT, name="one", ending=ENDING, **options):
    chat = machine.conversation(name, **options).user(request).edit("src/orders.py")
    machine.index(chat.assistant(ending))
    return chat


def context(machine, source="startup", session="next", folder=None):
    with Workspace.at(machine.home, folder or machine.repo) as workspace:
        return greet(workspace, session, source).context


def stop(machine, **options):
    lines = context(machine, **options).splitlines()
    return "\n".join(line for line in lines if "stopped at" in line)


def section(folder):
    file = folder / "CLAUDE.local.md"
    return file.read_text() if file.exists() else ""


def test_a_fresh_start_is_told_the_last_real_request_and_how_it_ended(plain):
    plain.say(RULE, "earlier", day="2026-03-01")
    chat = plain.conversation().user("Explain the billing module").assistant("It sends invoices.")
    chat.user(EXPORT).assistant("Shall I stream it?").user("yes, go ahead").edit("src/orders.py")
    plain.index(chat.assistant(ENDING).user("Excellent work, thank you!").assistant("Any time!"))

    line = stop(plain)

    assert line[:-10] == (
        f'- 2026-03-02, work on the branch main stopped at "{EXPORT}" (edited src/orders.py). '
        f'Claude ended with: "{ENDING}"'
    )
    with Workspace.at(plain.home, plain.repo) as workspace:
        brief = workspace.brief()
    assert (line in brief.text, "billing" in brief.text) == (True, False)
    assert brief.to_json()["stop"]["passage"].startswith(line[-8:-1])
    assert without_echoes(brief.text).strip() == ""
    assert "stopped" not in section(plain.repo)
    assert [bool(stop(plain, source=each)) for each in ("clear", "resume", "compact", "fork")] == [
        *(True, False, False, False)
    ]


def test_a_thin_request_comes_with_the_one_before(plain):
    plain.index(work(plain).user("commit and push").assistant("Pushed two commits to origin."))

    assert f'at "commit and push", after "{EXPORT}"' in stop(plain)


def test_an_open_task_is_named_there_only_if_the_brief_has_no_room_for_it(plain):
    plain.say(RULE, "earlier", day="2026-03-01")
    plain.index(work(plain).user(TASK).assistant("Noted."))
    assert "Still to do" not in stop(plain)

    plain.configure("brief.max_items", 2)

    assert f'"{ENDING}" Still to do: {TASK}' in stop(plain)


def test_each_branch_has_its_own_and_none_stays_in_a_file(plain):
    tree = plain.root / "feature"
    plain.say(RULE, "rule", day="2026-03-01")
    git(plain.repo, "worktree", "add", "-q", "-b", "search", tree)
    commit(tree, "Begin", {"a.txt": "a\n"})
    work(plain)
    for day in (3, 4):
        request = f"Speed up the search for books of shelf {day}"
        work(plain, request, f"day{day}", cwd=tree, branch="search", day=f"2026-03-0{day}")

    assert EXPORT in stop(plain)
    assert "shelf 4" in stop(plain, folder=tree)
    assert "shelf" not in section(tree) + section(plain.repo)
    git(tree, "branch", "-m", "faster")
    assert 'faster stopped at "Speed up' in stop(plain, folder=tree)
    switch(tree, "untouched")
    assert stop(plain, folder=tree) == ""


def test_a_detached_head_and_a_plain_folder(plain):
    folder = plain.root / "sketch"
    folder.mkdir()
    work(plain, name="sketch", cwd=folder, branch="HEAD")
    assert ", work stopped at" in stop(plain, folder=folder)

    work(plain)
    git(plain.repo, "checkout", "-q", "--detach")
    assert stop(plain) == ""
    tomorrow = f"{datetime.now(UTC) + timedelta(days=1):%F}"
    work(plain, "Find the commit that broke the login", "two", branch="HEAD", day=tomorrow)
    assert 'detached HEAD stopped at "Find the commit' in stop(plain)
    commit(plain.repo, "Go elsewhere")
    assert stop(plain) == ""


@pytest.mark.parametrize("verb", ["retire", "forget"])
def test_it_never_quotes_what_was_taken_back(plain, verb):
    plain.say(OTHER_RULE, "earlier", day="2026-03-01")
    work(plain, ending=f"The export is written. {OTHER_RULE}")
    assert "UTC" in stop(plain)

    plain.run(verb, plain.cells()[0].id)

    assert (EXPORT in stop(plain), "UTC" in stop(plain)) == (verb == "retire", False)


def test_it_is_defused_and_keeps_to_the_budget(plain):
    work(plain, "Move @docs/style.md above the <!-- footer --> comment")
    assert "`@docs/style.md` above the <!- footer -> comment" in stop(plain)

    for most in range(150, 450, 25):
        plain.configure("brief.max_chars", most)
        assert len(context(plain)) <= most


def test_a_long_reply_gives_its_outcome_and_what_is_left():
    done = "".join(f"- **Step {n}**: moved the handler, which is still async\n" for n in range(9))
    reply = (
        f"Perfect! I moved all handlers to the new router:\n\n{done}\n```py\nx = 1\n```\n\n"
        "## Remaining\n\n1. Port the admin routes\n2. Delete `old.py`\n\nAnything else?"
    )

    assert last_words(reply) == (
        "I moved all handlers to the new router … Remaining: Port the admin routes; Delete `old.py`"
    )


def test_a_compaction_gives_back_what_the_file_lacks(plain):
    plain.say(OTHER_RULE, "earlier", day="2026-03-01")
    chat = plain.conversation("now")
    plain.index(chat.user(RULE).assistant("Noted."))
    context(plain)
    plain.index(chat.user(TASK).assistant("Noted.").user(EVERYWHERE).assistant("Noted."))

    text = context(plain, "compact", "now")

    assert f"2026-03-02, the user said, still to do: {TASK}" in text
    assert (text.count("never use emoji"), RULE in text, OTHER_RULE in text) == (1, False, False)
    assert "never use emoji" in context(plain, "compact", "now")
    assert "before it was compacted" not in context(plain, "compact", "another")


def test_only_what_still_holds_comes_back_and_tasks_are_not_crowded_out(plain):
    plain.configure("memory_file", "none")
    chat = plain.conversation("now")
    rules = ["Never commit generated files to this repo.", "Always sort imports by name."]
    for text in (RULE, *rules, TASK):
        chat.user(text).assistant("Noted.")
    plain.index(chat)
    with plain.memory() as memory:
        memory.retire(next(cell.id for cell in memory.cells() if cell.text == RULE))
    assert "pnpm" not in context(plain, "compact", "now")

    plain.configure("brief.max_items", 2)
    own = context(plain, "compact", "now").split("\n\n")[1].splitlines()[1:]

    assert len(own) == 2
    assert TASK in own[1]


def test_the_persons_interventions_come_back_without_a_cell(plain):
    chat = plain.conversation("now").user(EXPORT)
    for title in ("Old", "Export"):
        plan = f"# {title} steps\n\n1. Add the route\n2. Write the serializer\n3. Test empty carts"
        chat.tool("ExitPlanMode", {"plan": plan}, "User has approved your plan.")
    chat.edit("a.py", result=f"{REJECTED}put this one next to the invoice button", error=True)
    chat.user("no, I meant the sidebar of the orders page").assistant("Moved.")
    plain.index(chat.user("no, it still crashes on this page").user("thanks"))
    assert plain.cells() == []

    lines = context(plain, "compact", "now").splitlines()[3:]

    assert [line[14:-10] for line in lines] == [
        'the user corrected Claude: "no, I meant the sidebar of the orders page"',
        'the user stopped a step, saying: "put this one next to the invoice button"',
        'the user approved a plan: "Export steps: Add the route; Write the serializer; '
        'Test empty carts"',
    ]


def test_a_fork_has_what_it_copied_and_what_was_remembered_meanwhile(plain):
    plain.configure("memory_file", "none")
    first = plain.conversation("first")
    first.clock = datetime.now(UTC) - timedelta(minutes=5)
    plain.index(first.user(RULE).assistant("Noted."))
    fork = plain.conversation("fork")
    fork.records, fork.tip, fork.clock = list(first.records), first.tip, first.clock
    plain.index(fork.user(EXPORT))
    plain.remember("Exports are limited to 10,000 rows.")

    own = context(plain, "compact", "fork").split("\n\n")[1]

    assert (RULE in own, "10,000 rows" in own) == (True, True)


def test_with_no_daemon_the_queued_transcript_is_learned_first(plain, monkeypatch):
    monkeypatch.setattr("hook_plugin.memory.compaction._SECONDS_ALONE", 60)
    path = plain.conversation("now").user(RULE).assistant("Noted.").save()
    client.enqueue(str(plain.home.path), "capture", transcript=str(path), event="PreCompact")

    assert RULE in context(plain, "compact", "now")
