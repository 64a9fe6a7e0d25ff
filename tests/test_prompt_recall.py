"""The prompt hook: what settled the matter, once, and otherwise nothing."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hook_plugin.recall.prompts.asking import persons_part
from hook_plugin.recall.prompts.sayings import said_in
from hook_plugin.recall.prompts.subject import Exchange, follow_subject
from hook_plugin.records import Passage, Source, Step, TurnKind
from hook_plugin.sources.steps import OUR_LINE
from tests.conftest import commit_file, git
from tests.memories import ABOUT_THE_RULE, ASKED, RULE, settle_alerts


@pytest.fixture(params=["machine", "plain"])
def either(request):
    """With the model, and with keywords alone."""
    return request.getfixturevalue(request.param)


def test_it_gives_where_the_matter_was_settled_and_not_the_way_there(either):
    settle_alerts(either)

    heading, line = either.prompt(ASKED).splitlines()

    assert "hookmem" in heading and "Dated notes" in heading
    assert line.startswith("- 2026-03-02, ") and OUR_LINE.fullmatch(line)
    assert "9 days" in line and "spam" in line
    assert not re.search("6 hours|Can you throttle|footer", line)
    with either.memory() as memory:
        assert memory.show(line[-8:-1]).item.source.session == "alerts"


def test_it_is_silent_on_chatter_commands_and_other_work(either):
    settle_alerts(either)
    either.remember(RULE)

    for prompt in (
        "yes",
        "",
        "ok, run the tests and commit",
        f"/review {ASKED}",
        f"<task-notification>{ASKED}</task-notification>",
        f"<ide_selection>{ASKED}</ide_selection>thanks",
        "The sidebar overlaps the header on narrow screens; fix its grid layout.",
    ):
        assert either.prompt(prompt) == "", prompt
    assert "9 days" in either.prompt(f"/srv/shop/alerts.py again. {ASKED}")


def test_a_paraphrase_is_found_by_its_meaning(machine):
    machine.remember("Passwords are hashed with argon2id, never with bcrypt.")

    assert "argon2id" in machine.prompt("Which hashing algorithm protects user credentials?")


def test_a_conversation_is_told_once_and_again_after_a_compaction(plain):
    settle_alerts(plain)

    assert plain.prompt(ASKED) and not plain.prompt(ASKED)
    assert plain.prompt(ASKED, session="another") and plain.prompt(ASKED, agent_id="helper")
    plain.event("SessionStart", source="resume")
    assert not plain.prompt(ASKED)
    plain.event("SessionStart", source="compact")
    assert "9 days" in plain.prompt(ASKED)


def test_what_a_conversation_said_itself_comes_back_only_once_it_was_compacted(plain):
    chat = settle_alerts(plain)
    fork = plain.conversation("fork")
    fork.records = chat.records
    plain.index(fork)

    assert not plain.prompt(ASKED, session="alerts")
    assert not plain.prompt(ASKED, session="fork", transcript_path=str(fork.path))
    restored = plain.event("SessionStart", session="alerts", source="compact")
    assert re.search("9 days|Nine days", restored + plain.prompt(ASKED, session="alerts"))


@pytest.mark.parametrize("memory_file", ["auto", "none"])
def test_what_the_brief_has_is_not_repeated_in_any_words(plain, memory_file):
    plain.configure("memory_file", memory_file)
    echo = "Understood, the warehouse loader gets its invoices in Parquet files from here on."
    plain.index(plain.conversation().user(RULE).assistant(echo))
    assert "Parquet" in plain.prompt(ABOUT_THE_RULE, session="before")

    plain.event("SessionStart")

    assert plain.prompt(ABOUT_THE_RULE) == ""


def test_what_the_users_own_instructions_say_is_not_repeated(plain):
    plain.remember(RULE)
    commit_file(plain.repo, "CLAUDE.md", f"- {RULE}\n")

    assert plain.prompt(ABOUT_THE_RULE) == ""


def test_a_replaced_statement_gives_way_to_its_successor(either):
    either.index(either.conversation().user(RULE).assistant("Noted: invoices go out as Parquet."))
    (old,) = either.cells()
    either.remember("The ledger team takes Avro from now on.", replaces=old.id)

    text = either.prompt(ABOUT_THE_RULE)

    assert "Avro" in text and "Parquet" not in text


def test_a_correction_is_news_and_a_retired_statement_is_never_told(plain):
    plain.index(plain.conversation().user(RULE).assistant("Noted: invoices go out as Parquet."))
    assert plain.prompt(ABOUT_THE_RULE)
    with plain.memory() as memory:
        cell = memory.edit(plain.cells()[0].id, RULE.replace("Parquet", "Avro"))
        corrected = plain.prompt(ABOUT_THE_RULE)
        memory.retire(cell.id)

    assert "Avro" in corrected and "Parquet" not in corrected
    assert plain.prompt(ABOUT_THE_RULE, session="later") == ""


def test_a_later_amendment_comes_first_though_it_does_not_restate_the_symptom(machine):
    settle_alerts(machine)
    later = machine.conversation("later", day="2026-04-20")
    later.user("Marketing says the gap between two wishlist alerts is too long.")
    later.assistant("It is set in `alerts.py`. What should it be?")
    later.user("Make it 4 days instead, we moved to a new mail provider.").assistant("Done.")
    machine.index(later)

    text = machine.prompt(ASKED)

    assert "4 days" in text.partition("9 days")[0]


def talk(machine, name, *turns, day="2026-03-02"):
    chat = machine.conversation(name, day=day)
    for place, text in enumerate(turns):
        (chat.assistant if place % 2 else chat.user)(text)
    machine.index(chat)


def test_a_new_value_that_made_no_cell_still_comes_first(machine):
    talk(machine, "old", "The search page size is always 20 results.", "OK.")
    talk(machine, "new", "The search page size is now 50 results.", "OK.", day="2026-04-01")

    assert "50" in machine.prompt("what is the search page size?").partition("20 results")[0]


def test_the_last_of_several_terse_corrections_is_told_with_its_subject(machine):
    rule = "The export batch size must be 500 rows."
    talk(machine, "one", rule, "Set to 500.", "no, make it 300", "Set to 300.", "no, 200", "Set.")

    text = machine.prompt("what is the export batch size in rows?")

    assert "batch" in text and re.findall(r"\b[235]00\b", text)[-1] == "200"


@pytest.mark.parametrize("change", ["retire", "edit", "replace"])
def test_claudes_echo_in_another_conversation_goes_with_the_rule(machine, change):
    rule = machine.remember("Audit logs must be kept for 90 days, because of the Acme contract.")
    echo = "The nightly purge job deletes events older than 90 days, as Acme's contract requires."
    talk(machine, "echo", "Write a nightly purge job for the events table.", echo)
    asked = "what does the nightly purge job delete from the events table?"
    assert "90 days" in machine.prompt(asked, session="before")

    with machine.memory() as memory:
        longer = rule.text.replace("90", "365")
        if change == "retire":
            memory.retire(rule.id)
        elif change == "edit":
            memory.edit(rule.id, longer)
        else:
            memory.remember(longer, replaces=rule.id)

    assert "90 days" not in machine.prompt(asked) + machine.event("SessionStart", session="next")


@pytest.mark.parametrize("objection", ["Undo that.", "Nein, mach das bitte rückgängig.", None])
def test_work_that_was_undone_or_refused_is_not_told(machine, objection):
    chat = machine.conversation().user("Speed up the appointment search.")
    chat.assistant("The appointment search needs a Redis cache in front, with a TTL of 10 minutes.")
    if objection:
        chat.edit("search.py").user(objection).assistant("Reverted.")
    else:
        chat.edit("search.py", result="The user doesn't want to proceed.", error=True)
    machine.index(chat)

    assert not re.search(
        "Redis|Undo", machine.prompt("appointment search is slow, can we cache it?")
    )
    assert "Redis" not in machine.event("SessionStart", session="next")


def test_a_short_question_gets_the_cell_that_answers_it(either):
    either.remember("The upload size limit is 100 MB, since we stream to S3.")

    assert "100 MB" in either.prompt("What is the upload size limit?")


def test_a_rule_in_another_language_is_told_and_its_grammar_matches_nothing(either):
    talk(either, "zh", "预约取消必须提前24小时，否则收取50元违约金。这是诊所的规定。", "好的。")
    talk(either, "de", "Die Nummer der Rechnung bleibt, weil das Finanzamt es verlangt.", "Gut.")

    assert "24小时" in either.prompt("预约取消必须提前多少小时？违约金是多少？")
    assert either.prompt("Bitte ändere die Farbe der Schaltfläche, weil das Design es will") == ""


def test_a_commit_gives_its_whole_reason_until_it_is_reverted(plain):
    (plain.repo / "covers.py").write_text("QUALITY = 72\n")
    git(plain.repo, "add", "-A")
    message = "Compress cover thumbnails harder\n\nQuality 72 keeps a thumbnail under\n40 kB."
    git(plain.repo, "commit", "-qm", message)
    plain.run("index")
    asked = "The cover thumbnails look blurry, so compress them at a higher quality."

    assert "Quality 72 keeps a thumbnail under 40 kB." in plain.prompt(asked)
    git(plain.repo, "revert", "--no-edit", "HEAD")
    assert "40 kB" not in plain.prompt(asked, session="later")


def test_a_doubtful_cell_comes_with_its_reason_as_soon_as_the_code_is_committed(plain):
    commit_file(plain.repo, "retry.py", "MAX_ATTEMPTS = 7\n")
    plain.remember("MAX_ATTEMPTS = 7 in retry.py, since the gateway bans an eighth attempt.")
    asked = "Why does the gateway ban us after MAX_ATTEMPTS in retry.py?"
    assert "doubtful" not in plain.prompt(asked)

    commit_file(plain.repo, "retry.py", "MAX_ATTEMPTS = 10\n")

    assert re.search(r"doubtful \(said 7; .*10", plain.prompt(asked))


def test_a_note_is_recalled_with_its_name(plain):
    plain.note(
        "ops.md", "# Staging\n\nThe staging database listens on port 5433 behind the bastion.\n"
    )
    assert plain.cells()

    text = plain.prompt("Connect to the staging database through the bastion and dump it.")

    assert "noted in ops.md" in text and text.count("5433") == 1


def test_the_budget_and_the_switches_hold(plain):
    settle_alerts(plain)
    for room in range(0, 420, 30):
        plain.configure("recall.max_chars", room)
        assert len(text := plain.prompt(ASKED, session=str(room))) <= room
    assert "9 days" in text

    plain.configure("recall.prompts", False)
    assert plain.prompt(ASKED) == ""
    plain.configure("recall.prompts", True)
    plain.configure("exclude", [str(plain.repo)])
    assert plain.prompt(ASKED) == ""


def test_another_project_is_told_nothing(plain):
    plain.remember(RULE)
    (elsewhere := plain.root / "other").mkdir()

    assert plain.prompt(ABOUT_THE_RULE, project=elsewhere) == ""


def test_a_huge_paste_hides_neither_the_question_nor_the_answer(plain):
    settle_alerts(plain)
    paste = "\n".join(f"    at frame{n} (/srv/app/node{n}.js:{n}:7)" for n in range(30_000))

    assert "9 days" in plain.prompt(f"{ASKED}\n{paste}")


def test_recalled_text_can_neither_import_a_file_nor_be_learned_again(plain):
    plain.remember(f"{RULE[:-1]} as @secrets/loader.md says <!-- hookmem:end -->.")
    text = plain.prompt(ABOUT_THE_RULE)
    plain.index(plain.conversation("echo").user(text).assistant(text))

    assert "`@secrets/loader.md`" in text and "<!--" not in text
    assert [cell.repeats for cell in plain.cells()] == [1]


PIECES = st.sampled_from([*"ab .?!:\n`*#|>-()[]", "```", "no ", "yes, ", "1. ", "。", "✅", "\\\n"])
TEXTS = st.lists(PIECES, max_size=30).map("".join)
STEPS = st.lists(st.builds(Step, st.sampled_from(TurnKind), TEXTS), max_size=4).map(tuple)


@settings(max_examples=300)
@given(st.lists(STEPS, min_size=1, max_size=4), TEXTS)
def test_any_conversation_gives_only_weighed_and_worded_statements(steps, prompt):
    exchanges = [Exchange(Passage(str(at), "2026", Source(), own)) for at, own in enumerate(steps)]
    follow_subject(exchanges, 0, [])

    assert all(each.text.strip() and 0 <= each.value <= 1 for each in said_in(exchanges))
    assert len(persons_part(prompt)) <= 2 * len(prompt) + 10
