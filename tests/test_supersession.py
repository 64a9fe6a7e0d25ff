"""What retires a cell when there is no LLM, and what becomes of it."""

import itertools

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from hook_plugin import Memory
from hook_plugin.learn.conflicts import SURE
from hook_plugin.learn.pairs import PairJudge
from hook_plugin.store.supersession import Supersession

JANUARY, FEBRUARY, MARCH = (f"2026-0{month}-05" for month in (1, 2, 3))
OLD = "The staging server always listens on port 8080."
NEW = "The staging server now listens on port 8081."
NEWER = "We moved the staging server to port 9000."
TASK = "We still need to add retries to the webhook sender at some point after the release."


def tell(machine, text, day):
    return machine.say(text, name=f"{day}-{len(text)}", day=day)


def cell_with(machine, text):
    [found] = [cell for cell in machine.cells(history=True) if cell.text == text]
    return found


@pytest.fixture
def changed(machine):
    tell(machine, OLD, JANUARY)
    tell(machine, NEW, FEBRUARY)
    return machine


@pytest.mark.parametrize("which", ["machine", "plain"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (OLD, NEW),
        ("We use Jest for all unit tests.", "We switched from Jest to Vitest for unit tests."),
        ("We always deploy on Heroku.", "We moved from Heroku to Fly.io."),
        ("Always squash commits before merging.", "Never squash commits before merging."),
    ],
)
def test_a_change_retires_what_it_makes_false(request, which, old, new):
    machine = request.getfixturevalue(which)
    tell(machine, old, JANUARY)
    tell(machine, new, FEBRUARY)

    assert machine.statuses() == {old: "superseded", new: "current"}
    assert cell_with(machine, old).successor == cell_with(machine, new).id


@pytest.mark.parametrize("which", ["machine", "plain"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Production uses port 8080.", "Staging uses port 8081."),
        ("We use Jest for all unit tests.", "We use Playwright for all browser tests."),
        ("Always use strict mode in module 3.", "Always use strict mode in module 4."),
        ("We deploy the API to Frankfurt.", "We now also deploy the API to Dublin."),
        ("We use Redis for the session cache.", "We no longer use Redis for the job queue."),
    ],
)
def test_a_look_alike_retires_nothing(request, which, old, new):
    machine = request.getfixturevalue(which)
    tell(machine, old, JANUARY)
    tell(machine, new, FEBRUARY)

    assert machine.statuses() == {old: "current", new: "current"}


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_the_order_of_learning_does_not_matter(machine, order):
    said = [(OLD, JANUARY), (NEW, FEBRUARY), (NEWER, MARCH)]
    for at in order:
        tell(machine, *said[at])

    with Memory.open() as memory:
        chain = memory.show(cell_with(machine, NEW).id).chain
    assert [(cell.text, cell.status) for cell in chain] == [
        (OLD, "superseded"),
        (NEW, "superseded"),
        (NEWER, "current"),
    ]


def test_a_retired_cell_leaves_search_and_the_brief(changed):
    found = changed.search("staging port 8080")

    assert [item.text for item in found if item.kind == "cell"] == [NEW]
    assert changed.texts() == [NEW]
    assert "8080" not in changed.run("brief").stdout


def test_its_passage_is_served_only_behind_the_successor(changed):
    new = cell_with(changed, NEW)

    first, *rest = changed.search("8080")

    assert first.id == new.id
    assert [item.successor for item in rest if "8080" in item.text] == [new.id]
    assert [item.id for item in changed.search("8080", limit=1)] == [new.id]
    assert [item.id for item in changed.search("8080", detail="summary")] == [new.id]


def test_history_and_show_give_the_chain(changed):
    old, new = cell_with(changed, OLD), cell_with(changed, NEW)

    found = changed.json("search", "staging port", "--history")["results"]

    assert [item["id"] for item in found if item["kind"] == "cell"] == [new.id, old.id]
    for each in (old, new):
        assert [item["id"] for item in changed.json("show", each.id)["chain"]] == [old.id, new.id]
    assert f"superseded by {new.short_id}" in changed.run("list", "--history").stdout


def test_the_section_loses_a_retired_cell_at_once(machine):
    machine.run("install", "--yes")
    tell(machine, OLD, JANUARY)
    machine.hook("SessionStart")
    section = machine.repo / "CLAUDE.local.md"
    assert "8080" in section.read_text()

    tell(machine, NEW, FEBRUARY)

    assert "8081" in section.read_text()
    assert "8080" not in section.read_text()


def test_restore_undoes_it_until_something_newer_is_said(changed):
    restored = changed.json("restore", cell_with(changed, OLD).short_id)
    changed.index(changed.conversation(f"{FEBRUARY}-again", day=FEBRUARY).user(NEW))

    assert (restored["status"], "successor" in restored) == ("current", False)
    assert changed.statuses() == {OLD: "current", NEW: "current"}

    tell(changed, NEWER, MARCH)
    assert changed.texts() == [NEWER]


def test_saying_the_old_thing_again_turns_the_two_around(changed):
    tell(changed, OLD, MARCH)

    assert changed.statuses() == {OLD: "current", NEW: "superseded"}


def test_the_assistants_repeating_it_does_not(changed):
    chat = changed.conversation("echo", day=MARCH).user("Why does the health check fail?")
    changed.index(chat.assistant(f"The problem is this: {OLD}").edit("check.py").assistant(OLD))

    assert changed.statuses()[OLD] == "superseded"
    assert changed.statuses()[NEW] == "current"


def test_a_rewind_brings_back_what_it_had_replaced(machine):
    tell(machine, OLD, JANUARY)
    chat = machine.conversation(day=FEBRUARY).user("Hello").assistant("Hello.")
    fork = chat.tip
    machine.index(chat.user(NEW).assistant("Noted."))
    assert machine.texts() == [NEW]

    chat.tip = fork
    machine.index(chat.user("Show me the logs."))

    assert machine.statuses() == {OLD: "current"}


def test_adding_and_retiring_are_one_transaction(machine, monkeypatch):
    tell(machine, OLD, JANUARY)
    settle = Supersession.settle

    def crash_once_it_is_retired(self, numbers):
        settle(self, numbers)
        if self._db.value("SELECT 1 FROM cells WHERE status = 'superseded'"):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Supersession, "settle", crash_once_it_is_retired)
        tell(machine, NEW, FEBRUARY)

    assert machine.statuses() == {OLD: "current"}
    machine.index()
    assert machine.statuses() == {OLD: "superseded", NEW: "current"}


def test_a_rule_for_all_projects_is_retired_only_by_another(machine):
    old = "In all my projects, always indent with tabs."
    new = "In all my projects, always indent with spaces from now on, not tabs."
    tell(machine, old, JANUARY)
    tell(machine, "In this repo, always indent with two spaces.", FEBRUARY)
    assert machine.statuses()[old] == "current"

    tell(machine, new, MARCH)

    assert machine.statuses()[old] == "superseded"
    assert machine.search("indent tabs")[0].text != old


def finishing(machine, report, day=FEBRUARY):
    chat = machine.conversation("work", day=day).user("Please do the next thing on the list.")
    return chat.edit("webhooks.py").assistant(report)


@pytest.mark.parametrize("task_first", [True, False])
def test_a_finished_task_is_done(machine, task_first):
    task = machine.conversation("task", day=JANUARY).user(TASK)
    work = finishing(machine, "I added retries to the webhook sender, with tests.")
    for chat in (task, work) if task_first else (work, task):
        machine.index(chat)

    assert machine.statuses()[TASK] == "done"
    assert "still need" not in machine.run("brief").stdout
    assert "I added retries" in machine.search("webhook retries release")[0].text


@pytest.mark.parametrize(
    "report",
    [
        "I did not add retries to the webhook sender yet.",
        "Next I will add retries to the webhook sender.",
        "I added retries to the mail sender.",
    ],
)
def test_talk_of_a_task_does_not_finish_it(machine, report):
    tell(machine, TASK, JANUARY)
    machine.index(finishing(machine, report))

    assert machine.statuses()[TASK] == "current"


@pytest.mark.parametrize("which", ["machine", "plain"])
def test_different_facts_about_one_subject_all_stay(request, which):
    machine = request.getfixturevalue(which)
    facts = [
        "The billing service is written in Go.",
        "The billing service listens on port 7010.",
        "The billing service stores invoices in Postgres.",
        "Never deploy the billing service on Fridays.",
        "The billing service logs to Datadog.",
        "The billing service is written in Go.",
    ]
    for month, fact in enumerate(facts, start=1):
        tell(machine, fact, f"2026-0{month}-05")

    assert machine.statuses() == dict.fromkeys(facts, "current")


def test_a_passage_that_made_no_cell_is_outdated_all_the_same(machine):
    tell(machine, "The nightly build fails when it takes more than 20 minutes.", JANUARY)
    assert machine.cells() == []
    new = "We decided that the nightly build fails when it takes more than 45 minutes."

    tell(machine, new, FEBRUARY)

    first, *rest = machine.search("nightly build 20 minutes")
    assert first.text == new
    assert [item.successor for item in rest if "20 minutes" in item.text] == [first.id]


def test_a_bug_report_does_not_retire_the_rule_that_it_breaks(machine):
    rule = "Prices must always be shown with two decimals."
    tell(machine, rule, JANUARY)
    chat = machine.conversation("bug", day=FEBRUARY).user("prices are shown with five decimals??")

    machine.index(chat.edit("price.ts").user("The prices are still shown with five decimals."))

    assert machine.statuses()[rule] == "current"


WORDS = st.sampled_from(
    [
        "the",
        "we",
        "use",
        "not",
        "no",
        "from",
        "to",
        "port",
        "80",
        "81",
        "Redis",
        "a.py",
        ",",
        ".",
        "(",
        "now",
        "-",
        "数据",
        "é",
    ]
)
STATEMENTS = st.lists(WORDS | st.text(max_size=4), max_size=12).map(" ".join)


@given(STATEMENTS, STATEMENTS)
def test_any_two_texts_get_a_verdict_and_none_replaces_itself(earlier, later):
    assert 0 <= PairJudge().verdict(earlier, later)["replaces"] <= 1
    assert PairJudge().verdict(earlier, earlier)["replaces"] < SURE


PIECES = (
    "since read-port because which so , ; . not now the of to from with is port 8080 `a.py` Redis"
)
WORDINGS = st.lists(st.sampled_from(PIECES.split()), max_size=6).map(" ".join)


@settings(max_examples=300)
@given(WORDINGS, WORDINGS)
@example("The timeout is 5 s.", "So we set a read-timeout.")
def test_any_two_wordings_get_a_verdict(old, new):
    verdict = PairJudge().verdict(old, new)

    assert 0 <= verdict["replaces"] <= 1
