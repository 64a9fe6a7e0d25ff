"""What is kept of a transcript, and that reading it in any pieces or any copies is the same."""

import json
import random
import shutil

import pytest

from hook_plugin.store.places import place_of
from hook_plugin.store.registry import Registry
from hook_plugin.store.store import Store
from tests.conftest import git, make_repository
from tests.conversations import OTHER_RULE, REJECTED, RULE


def stored(machine, sql, folder=None):
    with Registry(machine.home) as registry:
        project = place_of(registry, folder or machine.repo).project
    with Store(machine.home, project) as store:
        return store.run(sql)


def passages(machine, folder=None):
    sql = "SELECT text FROM items JOIN passages USING (id) ORDER BY said_at"
    return [text for (text,) in stored(machine, sql, folder)]


def test_keeps_what_was_said_by_whom_and_which_files_were_edited(plain):
    chat = plain.conversation().user("Fix the total")
    chat.assistant([{"type": "thinking", "thinking": "private musing"}])
    chat.assistant("Looking.").tool("Read", {"file_path": "/x"}, "tool output")
    chat.edit("src/total.py").edit("src/refused.py", result="no match", error=True)
    plain.index(chat.assistant("Fixed."))

    assert passages(plain) == [
        "User: Fix the total\n\nAssistant: Looking.\n\nFixed.\n\nFiles edited: src/total.py"
    ]
    assert b"the line as it is now" not in plain.stored_bytes()


@pytest.mark.parametrize(
    ("content", "fields"),
    [
        ("machine words", {"isSidechain": True}),
        ("machine words", {"isMeta": True}),
        ("machine words", {"isCompactSummary": True}),
        ("machine words", {"origin": {"kind": "task-notification"}}),
        ("<command-name>/machine</command-name><command-args></command-args>", {}),
        ("<local-command-stdout>machine words</local-command-stdout>", {}),
        ("<bash-input>machine words</bash-input>", {}),
        ("<task-notification>machine words</task-notification>", {}),
        ('<teammate-message from="a">machine words</teammate-message>', {}),
        ("[Request interrupted by user for tool use]", {}),
        ("<system-reminder>machine words</system-reminder>", {}),
        ("<!-- hookmem:start -->\nmachine words\n<!-- hookmem:end -->", {}),
        ("- 2026-01-05, the user said: machine words [0a1b2c3]", {}),
    ],
)
def test_leaves_out_what_no_person_typed(plain, content, fields):
    plain.index(plain.conversation().user("hello there").user(content, **fields))

    assert passages(plain) == ["User: hello there"]


def test_leaves_out_hook_context_and_api_errors(plain):
    chat = plain.conversation().user("hello there")
    chat.add("attachment", attachment={"type": "hook_additional_context", "content": [RULE]})
    chat.assistant("API Error: 529", isApiErrorMessage=True)
    chat.add("assistant", message={"model": "<synthetic>", "content": "No response requested."})
    plain.index(chat)

    assert passages(plain) == ["User: hello there"]


def test_finds_the_persons_words_where_they_hide(plain):
    chat = plain.conversation()
    chat.user("<ide_selection>x = 1</ide_selection>beside a <b>selection</b>")
    chat.user("<command-name>/do</command-name><command-args>as arguments</command-args>")
    chat.add("attachment", attachment={"type": "queued_command", "prompt": "while it worked"})
    chat.user("while it worked")
    chat.tool("Bash", {}, REJECTED + "as a reason", error=True)
    options = [{"label": "Option B", "description": "One file a day"}]
    asked = {"questions": [{"question": "Which layout?", "options": options}]}
    chat.tool("AskUserQuestion", asked, details=asked | {"answers": {"Which layout?": "Option B"}})
    chat.tool("ExitPlanMode", {"plan": "a refused plan"}, REJECTED, error=True)
    chat.tool("ExitPlanMode", {"plan": "the plan"}, "User has approved your plan. Go on.")
    chat.tool("Read", {}, f"a file that quotes: {REJECTED} not the user")
    plain.index(chat)

    assert passages(plain) == [
        "User: beside a <b>selection</b>",
        "User: as arguments",
        "User: while it worked\n\nUser, rejecting a step: as a reason\n\n"
        "User, answering: Which layout?\nOption B (One file a day)\n\n"
        "Plan that the user approved: the plan",
    ]


def test_broken_lines_and_unknown_records_are_counted_once_and_skipped(plain):
    chat = plain.conversation().user("before").add("a-type-from-the-future")
    with chat.save().open("ab") as stream:
        stream.write(b'{"cut": \n\n42\n\xff\xfe\n' + b"[" * 100_000 + b"\n")
        stream.write(
            b'{"type": "user", "message": {"content": [7, {"type": "text", "text": 7}]}}\n'
        )
    first = plain.index(chat.user("after \u2028 a line separator"))

    assert (first.broken_lines, first.unknown_records) == (4, 1)
    assert passages(plain) == ["User: before", "User: after \u2028 a line separator"]
    assert plain.index(chat).broken_lines == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-16-le"])
def test_reads_a_transcript_however_it_was_saved(plain, encoding):
    chat = plain.conversation().user("上 \u0a0a café").assistant("fine")
    chat.save().write_bytes(chat.text().replace("\n", "\r\n\r\n").rstrip().encode(encoding))

    assert plain.index(chat.path).broken_lines == 0
    assert passages(plain) == ["User: 上 \u0a0a café\n\nAssistant: fine"]


def test_half_a_surrogate_pair_is_dropped(plain):
    chat = plain.conversation().user("cut HALF here")
    chat.save().write_text(chat.text().replace("HALF", "\\ud83d"))
    plain.index(chat.path)

    assert passages(plain) == ["User: cut  here"]


@pytest.mark.parametrize("value", [b"NaN", b"1e999", b"9" * 40, b'"\xff"', b"[" * 200 + b"]" * 200])
def test_a_record_with_an_odd_value_is_read(plain, value):
    chat = plain.conversation().user("kept")
    chat.save().write_bytes(b'{"odd": ' + value + b", " + chat.text().encode()[1:])

    assert plain.index(chat.path).broken_lines == 0
    assert passages(plain) == ["User: kept"]


def test_a_half_written_line_waits(plain):
    chat = plain.conversation().user("first").user("second")
    whole = chat.save().read_bytes()
    chat.path.write_bytes(whole[:-20])

    assert plain.index(chat.path).broken_lines == 0
    assert passages(plain) == ["User: first"]
    chat.path.write_bytes(whole)
    plain.index(chat.path)
    assert passages(plain) == ["User: first", "User: second"]


def test_bytes_that_were_read_are_not_read_again(plain):
    chat = plain.conversation().user("a" * 5000)
    for _ in range(30):
        chat.assistant("padding")
    plain.index(chat.user("middle").user("b" * 5000))
    chat.path.write_bytes(chat.path.read_bytes().replace(b"middle", b"MIDDLE"))
    plain.index(chat.user("new"))

    assert [text[6:12] for text in passages(plain)] == ["aaaaaa", "middle", "bbbbbb", "new"]


@pytest.mark.parametrize("words", ["short", "a replacement that is much longer than before " * 9])
def test_a_replaced_or_truncated_file_is_read_from_its_start(plain, words):
    old = plain.conversation().user("the old words")
    plain.index(old)
    old.path.write_text(plain.conversation("other", day="2026-03-03").user(words).text())
    plain.index(old.path)

    assert passages(plain) == ["User: the old words", f"User: {words.strip()}"]


@pytest.mark.parametrize("new_ids", [False, True])
@pytest.mark.parametrize("copy_first", [False, True])
def test_a_resumed_or_forked_conversation_is_learned_once(plain, new_ids, copy_first):
    original = plain.conversation().user(RULE).assistant("Noted.").assistant("Anything else?")
    fork = plain.conversation("fork", day="2026-03-03")
    for record in original.records[:2]:
        renamed = {"uuid": "new" + record["uuid"]} if new_ids else {}
        fork.records.append(record | {"sessionId": "fork"} | renamed)
    fork.user("carry on")
    plain.index(*([fork, original] if copy_first else [original, fork]))

    assert passages(plain) == [
        f"User: {RULE}\n\nAssistant: Noted.\n\nAnything else?",
        "User: carry on",
    ]
    assert [cell.repeats for cell in plain.cells()] == [1]


def test_unrelated_conversations_that_share_a_record_id_are_both_kept(plain):
    chats = [plain.conversation(name).user(f"from {name}", uuid="a") for name in ("one", "two")]
    plain.index(*chats)

    assert sorted(passages(plain)) == ["User: from one", "User: from two"]


def test_a_rewound_turn_is_withdrawn_with_all_that_followed(plain):
    chat = plain.conversation().user("hello there").assistant("Hello.").add("system")
    before = chat.tip
    plain.index(chat.user(RULE).assistant("Noted.").user("and more"))
    assert plain.texts() == [RULE]

    chat.tip = before
    plain.index(chat.add("attachment", attachment={}).user(OTHER_RULE))

    assert plain.texts() == [OTHER_RULE]
    assert plain.search("pnpm") == []
    assert len(passages(plain)) == 2


def test_a_rewind_takes_away_one_repeat_and_leaves_the_cell(plain):
    plain.say(RULE, "earlier", day="2026-03-01")
    chat = plain.conversation().user("hello there").assistant("Hello.")
    before = chat.tip
    plain.index(chat.user(RULE))
    assert [cell.repeats for cell in plain.cells()] == [2]

    chat.tip = before
    plain.index(chat.user("never mind"))

    assert [(cell.repeats, cell.said_at[:10]) for cell in plain.cells()] == [(1, "2026-03-01")]


def test_local_commands_that_share_a_parent_are_no_rewind(plain):
    chat = plain.conversation().user("caveat", isMeta=True)
    caveat = chat.tip
    chat.user("<command-name>/clear</command-name>").user(RULE).assistant("Noted.")
    chat.tip = caveat
    plain.index(chat.user("<bash-input>ls</bash-input>").user("go on"))

    assert plain.texts() == [RULE]


def test_each_exchange_goes_to_the_project_of_its_folder(plain):
    library = make_repository(plain.root / "code" / "library")
    chat = plain.conversation().user(RULE).assistant("Noted.")
    chat.cwd = str(library)
    plain.index(chat.user(OTHER_RULE))
    plain.index(chat.assistant("A late reply."))

    assert plain.texts() == [RULE]
    assert passages(plain, library) == [f"User: {OTHER_RULE}\n\nAssistant: A late reply."]


def test_an_excluded_folder_is_never_stored(plain):
    secret = make_repository(plain.root / "clients" / "acme")
    plain.configure("exclude", ["~/clients"])
    visit = plain.conversation().user(RULE)
    visit.cwd = str(secret)
    plain.index(visit.user("zebra plans"))
    plain.index(visit.assistant("zebra reply"), plain.conversation("two", secret).user("zebra"))

    assert plain.texts() == [RULE]
    assert b"zebra" not in plain.stored_bytes()


def test_a_passage_records_its_branch_and_commit(plain):
    plain.say(RULE, day="2099-01-01")
    source = plain.cells()[0].source

    assert (source.branch, source.commit) == ("main", git(plain.repo, "rev-parse", "HEAD"))


def test_a_foreign_file_is_declined_and_the_rest_go_on(plain):
    foreign = plain.root / "other-tool.jsonl"
    foreign.write_text(json.dumps({"id": "1", "type": "user", "content": [{"text": "hi"}]}) + "\n")
    report = plain.index(foreign, plain.conversation().user(RULE))

    assert "not a Claude Code transcript" in report.skipped[str(foreign)]
    assert plain.texts() == [RULE]


def eventful_conversation(machine):
    chat = machine.conversation().user(f"Add a search box. {RULE}").assistant("On it.")
    chat.edit("a.py", result=REJECTED + OTHER_RULE, error=True).edit("b.py").assistant("Done.")
    chat.user("the image build fails").assistant(
        "Alpine images use musl, so the glibc wheels can't load. Let me switch to the slim image."
    )
    chat.edit("Dockerfile", new="FROM python:3.12-slim").user("still fails, same error")
    before = chat.assistant("Shall I run the linter before every commit from now on?").tip
    chat.user("Never commit directly to main, always open a pull request.").assistant("OK.")
    chat.tip = before
    chat.user("yes please").tool("ExitPlanMode", {"plan": "Ünï"}, "User has approved your plan")
    for number in range(12):
        chat.assistant(f"Report {number}. " + "The suite is running. " * 120)
    return chat.user(RULE)


@pytest.mark.parametrize("seed", range(3))
def test_any_pieces_give_the_same_store_as_the_whole(machine, seed):
    def contents():
        return [
            stored(machine, sql)
            for sql in (
                "SELECT id, parent, said_at, steps, subject, findings FROM passages ORDER BY id",
                "SELECT id, text, type, salience, said_at, repeats FROM cells ORDER BY id",
                "SELECT words FROM item_words ORDER BY 1",
                "SELECT hash, vector FROM embeddings ORDER BY hash",
                "SELECT count(*) FROM chunks",
            )
        ]

    chat = eventful_conversation(machine)
    data = chat.save().read_bytes()
    machine.index(chat.path)
    whole = contents()
    shutil.rmtree(machine.home.projects)

    chance = random.Random(seed)
    line_ends = [at + 1 for at, byte in enumerate(data) if byte == 10]
    for cut in sorted({*chance.sample(range(len(data)), 8), *chance.sample(line_ends, 12)}):
        chat.path.write_bytes(data[:cut])
        machine.index(chat.path)
    chat.path.write_bytes(data)
    machine.index(chat.path)

    assert contents() == whole
    assert all(whole)
    again = machine.index(chat.path)
    assert (again.passages, again.cells, contents()) == (0, 0, whole)
