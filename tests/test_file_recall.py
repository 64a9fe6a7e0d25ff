"""The file hook: the decisions and risks tied to a file, once for each conversation."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.conftest import commit_file, git

DECISION = "`charge_card` must stay synchronous, since the bank times out on callbacks."


@pytest.fixture
def shop(plain):
    commit_file(plain.repo, "billing.py", "def charge_card(order):\n    return order.total\n")
    commit_file(plain.repo, "search.py", "def find(words):\n    return []\n")
    plain.configure("memory_file", "none")
    plain.remember(DECISION, type="decision")
    return plain


def test_a_file_brings_its_decisions_and_risks_once(shop):
    shop.remember("Editing billing.py during the month-end run corrupts the ledger.", type="risk")
    shop.remember("billing.py is the oldest module here.", type="fact")

    heading, *lines = shop.read("billing.py").splitlines()

    assert "billing.py" in heading and len(lines) == 2
    assert "month-end" in lines[0] and DECISION in lines[1]
    assert shop.read("billing.py") == shop.read("search.py") == shop.read("/etc/hosts") == ""
    assert DECISION in shop.read("billing.py", session="another")
    assert DECISION in shop.read("billing.py", agent_id="helper")


def test_reads_at_the_same_time_are_told_once(shop):
    with ThreadPoolExecutor(6) as pool:
        texts = list(pool.map(shop.read, ["billing.py"] * 6))

    assert sum(map(bool, texts)) == 1


def test_nothing_is_told_that_the_brief_or_a_prompt_brought(shop):
    shop.event("SessionStart", session="briefed")
    assert shop.prompt("Make charge_card asynchronous, with callbacks from the bank.")

    assert shop.read("billing.py") == shop.read("billing.py", session="briefed") == ""


def test_it_follows_a_rename_and_shows_a_doubt(shop):
    git(shop.repo, "mv", "billing.py", "payments.py")
    git(shop.repo, "commit", "-qm", "wip")
    assert DECISION in shop.read("payments.py") and not shop.read("billing.py", session="old")

    commit_file(shop.repo, "payments.py", "def refund(order):\n    return 0\n")
    assert "doubtful" in shop.read("payments.py", session="later")


def test_a_retired_decision_and_another_branchs_are_left_out(shop):
    git(shop.repo, "switch", "-qc", "fuzzy")
    commit_file(shop.repo, "search.py", "def find(words):\n    return words\n")
    shop.remember("search.py ranks by trigrams, for speed.", type="decision")
    assert "trigrams" in shop.read("search.py", session="there")
    git(shop.repo, "switch", "-q", "main")
    with shop.memory() as memory:
        memory.retire(next(cell.id for cell in memory.cells() if cell.text == DECISION))

    assert shop.read("search.py") == shop.read("billing.py") == ""


def test_a_commits_reason_comes_with_the_file_that_it_changed(shop):
    (shop.repo / "search.py").write_text("def find(words):\n    return sorted(words)\n")
    git(shop.repo, "commit", "-qam", "Sort results\n\nPaging must be stable, or titles repeat.")
    shop.index()
    shop.cells()

    assert "Paging must be stable" in shop.read("search.py")


def test_a_file_in_another_worktree_of_the_project_counts(shop):
    git(shop.repo, "worktree", "add", "-qb", "second", shop.root / "second tree")

    assert DECISION in shop.read(shop.root / "second tree" / "billing.py")


def test_outside_git_a_cell_is_tied_to_the_path_that_it_names(plain):
    (folder := plain.root / "scripts").mkdir()
    plain.remember("Never run tools/wipe.sh twice in a row.", project=folder, type="risk")

    assert "twice" in plain.read("tools/wipe.sh", project=folder)
    assert plain.read("wipe.sh", project=folder, session="another") == ""


def test_a_correction_is_told_on_the_next_read_but_what_found_no_room_is_not(shop):
    for number in range(6):
        shop.remember(f"billing.py must keep the legacy_{number} hook.", type="risk")
    first = shop.read("billing.py")
    with shop.memory() as memory:
        memory.edit(first[-8:-1], "billing.py must keep every hook of the old bank.")

    assert len(first.splitlines()) == 6
    assert ["old bank" in line for line in shop.read("billing.py").splitlines()] == [False, True]


def test_a_rule_about_a_folder_holds_for_its_files(plain):
    plain.remember("Never edit the files in src/gen/ by hand.", type="risk")
    plain.remember("app/[slug]/page.tsx must never fetch on the client.", type="risk")

    assert "by hand" in plain.read("src/gen/api/v1.py") and plain.read("app/[slug]/page.tsx")
    assert not any(
        plain.read(file, session="2") for file in ("src/main.py", "gen/a.py", "page.tsx")
    )


def test_the_budget_and_the_switch_hold(shop):
    shop.configure("recall.max_chars", 100)
    assert shop.read("billing.py") == ""
    shop.configure("recall.max_chars", 2000)
    shop.configure("recall.files", False)
    assert shop.read("billing.py") == ""
