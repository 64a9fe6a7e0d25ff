"""The brief is spread over topics, and a summary stands in where it says more in less room."""

import re

import pytest

from hook_plugin.learn.summaries import summarise_due
from hook_plugin.memory.previews import next_brief
from hook_plugin.memory.workspace import Workspace
from hook_plugin.sources.notes.echoes import without_echoes
from tests.conftest import git
from tests.memories import PORTS, file_under
from tests.repositories import commit


def brief(machine, folder=None):
    with Workspace.at(machine.home, folder or machine.repo) as workspace:
        return next_brief(workspace)


@pytest.fixture
def file(plain):
    """A section in which a summary of six cells has taken the place of four."""
    plain.configure("brief.max_items", 5)
    file_under(plain, "ports", PORTS)
    file_under(plain, "style", ["Indent with tabs."])
    with Workspace.at(plain.home, plain.repo) as workspace:
        summarise_due(workspace.own_stores()[0], workspace.registry)
    plain.start()
    return plain.repo / "CLAUDE.local.md"


def summary_in(text):
    return next((line for line in text.splitlines() if "summary of" in line), "")


def test_hundreds_of_weighty_cells_in_one_topic_leave_room_for_the_others(plain):
    for sequel in ("flags", "flags 2"):
        file_under(
            plain, sequel, [f"Flag {sequel[5:]}{n}x guards page {n}." for n in range(100)], 1
        )
    topics = ["mail", "backups", "fonts", "taxes", "logging", "search", "icons", "queues"]
    for topic in topics:
        file_under(plain, topic, [f"Ask Maria about {topic}."], 0.5)
    with plain.memory() as memory:
        pins = [memory.pin(cell.id).id for cell in memory.cells(limit=0) if " page 7." in cell.text]

    cells = brief(plain).cells

    assert len(cells) == 15
    assert {cell.topic for cell in cells} >= set(topics)
    assert {cell.id for cell in cells[:2]} == set(pins)


def test_a_summary_stands_in_for_fewer_cells_in_more_room(plain, file):
    composed = brief(plain)
    [summary] = composed.to_json()["summaries"]
    line = summary_in(file.read_text())

    assert line.startswith("- 2026-03-02, summary of 6 notes on ports: ")
    assert line.endswith(f"[{summary['id'][:7]}]")
    assert all(composed.text.count(text) == 1 for text in PORTS)
    assert [cell.text for cell in composed.cells] == ["Indent with tabs."]
    assert without_echoes(composed.text).strip() == ""
    assert (plain.start().context, plain.start().notice) == ("", "")


@pytest.mark.parametrize("max_items", [2, 15])
def test_it_does_not_where_it_is_longer_or_says_no_more(plain, file, max_items):
    plain.configure("brief.max_items", max_items)

    assert (brief(plain).summaries, len(brief(plain).cells)) == ([], min(max_items, 7))


@pytest.mark.parametrize(
    ("summary", "covered"),
    [
        ("The services each listen on a port of their own.", []),
        (
            "Listening ports: "
            + ", ".join(each.replace(" listens on port", "")[:-1] for each in PORTS),
            [6],
        ),
    ],
)
def test_an_llms_summary_counts_for_the_cells_that_it_states(plain, file, summary, covered):
    with Workspace.at(plain.home, plain.repo) as workspace:
        store = workspace.own_stores()[0]
        topic = store.topics.keyed("ports")
        store.topics.set_summary(topic, summary, store.topics.members(topic), False)

    assert [len(each.cells) for each in brief(plain).summaries] == covered


@pytest.mark.parametrize("verb", ["retire", "forget"])
def test_a_summary_leaves_the_file_with_one_of_its_cells(plain, file, verb):
    stale = file.read_text()
    plain.run(verb, next(cell.id for cell in plain.cells() if cell.text == PORTS[0]))
    assert "Billing" not in file.read_text()

    file.write_text(stale)

    assert f"out of date:\n{summary_in(stale)}" in plain.start().context
    assert "Billing" not in file.read_text()


def test_a_branch_that_replaces_one_of_its_cells_gets_no_summary(plain, file):
    tree = plain.root / "feature"
    git(plain.repo, "worktree", "add", "-q", "-b", "ports", tree)
    commit(tree, "Begin", {"a.txt": "a\n"})
    old = next(cell.id for cell in plain.cells() if cell.text == PORTS[0])
    plain.remember("Billing listens on port 9000.", tree, replaces=old)

    assert "8000" not in brief(plain, tree).text
    assert "9000" not in brief(plain).text


def test_deleting_a_summary_brings_its_cells_back_and_retires_none(plain, file):
    file.write_text(file.read_text().replace(summary_in(file.read_text()), ""))

    assert "notes on ports in place of their summary" in plain.start().notice
    assert (summary_in(file.read_text()), file.read_text().count("listens")) == ("", 4)
    assert len(plain.cells()) == 7


@pytest.mark.parametrize("keeps_its_id", [True, False])
def test_editing_a_summary_corrects_retires_and_adds_by_the_sentence(plain, file, keeps_its_id):
    line = summary_in(file.read_text())
    edited = line.replace("8001", "9001").replace(PORTS[0], "Only Nginx is public.")
    edited = edited.replace(PORTS[2], f"~~{PORTS[2]}~~")
    file.write_text(file.read_text().replace(line, edited if keeps_its_id else edited[:-10]))

    plain.start()

    assert sorted(plain.texts()) == sorted(
        ["Search listens on port 9001.", "Only Nginx is public.", "Indent with tabs.", *PORTS[3:]]
    )


def test_a_formatter_does_not_edit_a_summary(plain, file):
    file.write_text(re.sub(r"(?m)^- ", "* ", file.read_text()).replace("listens ", "listens\n  "))

    assert plain.start().notice == ""
    assert summary_in(file.read_text())
