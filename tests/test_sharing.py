"""Team memory: a cell or topic as a file of the repository, which teammates get on pull."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hook_plugin import HookmemError, Memory
from hook_plugin.records import CellType
from hook_plugin.sources.notes import shared
from tests.conftest import commit_file, git

RETRIES = "MAX_ATTEMPTS = 7 in retry.py. An eighth attempt gets us banned."


class Team:
    """Two people, each with a home and a clone."""

    def __init__(self, machine, monkeypatch):
        self.ours, self.theirs = machine.repo, machine.root / "their clone"
        self._homes = {self.ours: machine.home.path, self.theirs: machine.root / "their home"}
        self._monkeypatch = monkeypatch
        commit_file(self.ours, "retry.py", "MAX_ATTEMPTS = 7\n")
        git(machine.root, "clone", "-q", self.ours, self.theirs)
        self._homes[self.theirs].mkdir()
        (self._homes[self.theirs] / "config.yaml").write_text("embedder: {provider: none}\n")

    def memory(self, clone):
        self._monkeypatch.setenv("HOOKMEM_HOME", str(self._homes[clone]))
        return Memory.open(clone)

    def cells(self, clone):
        with self.memory(clone) as memory:
            return memory.cells()

    def send(self, source, target):
        git(source, "add", "-A")
        git(source, "commit", "-qm", "wip")
        git(target, "pull", "-q", "--ff-only", source, "main")


@pytest.fixture
def team(plain, monkeypatch):
    return Team(plain, monkeypatch)


def share_retries(team):
    with team.memory(team.ours) as memory:
        memory.remember("My standup notes go to the wiki.", type="preference")
        cell = memory.remember(RETRIES, type="risk")
        assert git(team.ours, "status", "--porcelain") == ""
        path = memory.share(cell.short_id)
    team.send(team.ours, team.theirs)
    return cell, team.theirs / path.relative_to(team.ours)


def test_a_teammate_gets_only_the_shared_cell_whole_with_its_type_and_anchors(team):
    cell, file = share_retries(team)

    (theirs,) = team.cells(team.theirs)
    assert (theirs.text, theirs.type, theirs.source.path) == (RETRIES, "risk", str(file))
    assert [each.id for each in team.cells(team.ours) if each.text == RETRIES] == [cell.id]

    commit_file(team.theirs, "retry.py", "MAX_ATTEMPTS = 10\n")
    with team.memory(team.theirs) as memory:
        assert [each.id for each in memory.doubtful()] == [theirs.id]


def test_editing_the_file_updates_it_for_both_and_deleting_it_takes_it_from_teammates(team):
    _, file = share_retries(team)
    team.cells(team.ours)
    rewritten = "The gateway allows nine tries a minute."

    file.write_text(file.read_text().replace(RETRIES, rewritten))
    team.send(team.theirs, team.ours)
    assert [cell.text for cell in team.cells(team.theirs)] == [rewritten]
    assert [cell.text for cell in team.cells(team.ours) if cell.type == "risk"] == [rewritten]

    (team.ours / file.relative_to(team.theirs)).unlink()
    team.send(team.ours, team.theirs)
    assert team.cells(team.theirs) == []


@pytest.mark.parametrize("who", ["ours", "theirs"])
def test_a_successor_takes_the_file_of_the_cell_that_it_replaced(team, who):
    _, file = share_retries(team)
    clone, successor = getattr(team, who), "The gateway bans us after five attempts now."

    with team.memory(clone) as memory:
        (old,) = memory.cells(type="risk")
        path = memory.share(memory.remember(successor, replaces=old.id).id)

    assert list(path.parent.iterdir()) == [clone / file.relative_to(team.theirs)]
    assert shared.statements_in(path.read_text()) == [successor]


def test_a_topic_is_one_file_that_keeps_what_teammates_added(team):
    said = {
        "Invoice exports are written as Parquet.": "decision",
        "Invoice exports fail silently when the disk is full.": "risk",
    }
    added = (
        "\n## Example\n\nSee the [tax guide](https://example.com/tax):\n\n```sh\nmake tax\n```\n"
    )
    with team.memory(team.ours) as memory:
        for text, kind in said.items():
            memory.remember(text, type=kind)
        (topic,) = memory.topics()
        path = memory.share(topic.id)
        team.send(team.ours, team.theirs)
        path.write_text(edited := path.read_text() + added)
        assert memory.share(topic.id) == path and path.read_text() == edited
        (old,) = (cell for cell in memory.cells(type="decision") if cell.text in said)
        memory.edit(old.id, "Invoice exports are written as Avro.")
        assert memory.share(topic.id).read_text() == edited.replace("Parquet", "Avro")

    cells = team.cells(team.theirs)
    assert {cell.text: cell.type for cell in cells} == said
    with team.memory(team.theirs) as memory:
        (theirs,) = memory.topics()
        assert (theirs.topic, memory.share(theirs.id).name) == (topic.topic, path.name)


def test_what_cannot_be_shared_is_refused_with_the_way_out(plain):
    cell = plain.remember(RETRIES)
    plain.say("Please make the header blue.")
    (passage,) = plain.search("header blue")
    (plain.repo / ".gitignore").write_text(".hookmem\n")
    assert "git add -f" in plain.run("share", cell.id).stdout

    with plain.memory() as memory:
        path = memory.share(cell.id)
        path.write_text(path.read_text() + "\nA teammate's remark that is not committed.\n")
        for item, cause in ((passage, "only a cell or a topic"), (cell, "was edited since")):
            with pytest.raises(HookmemError, match=cause):
                memory.share(item.id)
        with pytest.raises(HookmemError, match="is superseded"):
            memory.share(memory.retire(cell.id).id)
    (folder := plain.root / "no git").mkdir()
    loose = plain.remember(RETRIES, project=folder)
    assert "nobody to share with" in plain.run("share", loose.id, cwd=folder, status=1).stderr


def test_a_link_cannot_lead_a_shared_file_out_of_the_repository(plain):
    (plain.repo / ".hookmem").symlink_to(plain.root)

    with plain.memory() as memory, pytest.raises(HookmemError, match="leads out"):
        memory.share(memory.remember(RETRIES).id)


WORDS = [*"*_#[]<>&|~-+=!\\:", "**", "1.", "2)", "[x]", "---", "<b>", "a_b", "(`x*y`)", "é", "cat"]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(WORDS), max_size=6), st.sampled_from(["", " "]))
def test_any_statement_reads_back_as_it_was(words, gap):
    text = f"{gap.join(words)} stays so".strip()

    assert shared.statements_in(shared.of_a_cell(text, CellType.FACT, "a: b")) == [text]
    assert shared.statements_in(
        shared.with_items(shared.of_a_topic("No"), [(text, CellType.RISK)])
    ) == [text]
