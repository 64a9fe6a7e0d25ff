"""Past a limit, that item alone is refused. The processes run under `tests/caps.py`."""

import json
import os
import signal
import subprocess
import sys

import pytest

from hook_plugin import HookmemError, client, section
from hook_plugin.recall.memory_file import MAX_FILE_BYTES, MAX_SECTION_LINES
from hook_plugin.sources.long_json import MAX_BYTES, MAX_VALUES
from hook_plugin.sources.notes.files import MAX_NOTE_BYTES, MAX_NOTE_LINES
from hook_plugin.sources.steps import MAX_MESSAGE_CHARS
from hook_plugin.sources.transcript import MAX_TRANSCRIPT_BYTES
from hook_plugin.sources.wording import MAX_GIVEN_CHARS
from tests.caps import capped, run_capped
from tests.conftest import CHECKOUT
from tests.conversations import OTHER_RULE, RULE

# One such character makes Python hold the whole text at four bytes for each.
WIDE = "🙂"
DEEP = "[" * 50_000 + "]" * 50_000
ASKS_FOR_THE_RULE = "Should I use pnpm or npm to update the lockfile in this repo?"


@pytest.fixture
def limited(plain):
    plain.command = capped(*plain.command)
    return plain


def test_a_line_or_a_transcript_past_a_limit_is_skipped_alone(limited):
    chat = limited.conversation().user(RULE)
    chat.user("aardvark " + "a" * MAX_BYTES)
    chat.user("baboon", padding=[{}] * MAX_VALUES)
    with chat.save().open("a") as stream:
        stream.write(f'{{"type": "user", "message": {{"content": "camel"}}, "origin": {DEEP}}}\n')
    chat.user(f"dingo {WIDE} {'=' * MAX_MESSAGE_CHARS} eland {'=' * (MAX_BYTES - 200_000)}")
    image = {"type": "image", "source": {"type": "base64", "data": "A" * (3 << 20)}}
    chat.user([image, image, image, {"type": "text", "text": OTHER_RULE}]).save()
    os.truncate(
        huge := limited.conversation("huge").user("ferret").save(), MAX_TRANSCRIPT_BYTES + 1
    )

    said = limited.run("index", "--yes", huge, chat.path).stdout

    assert "Skipped 3 broken or oversized lines" in said
    assert "huge.jsonl: it is larger than 8 GB" in said
    assert set(limited.texts()) == {RULE, OTHER_RULE}
    assert limited.search("dingo")
    assert not limited.search("aardvark baboon camel eland ferret")


def test_an_exchange_of_deeds_alone_does_not_grow_without_end(plain):
    chat = plain.conversation().user("Run it until it passes.")
    calls = [{"type": "tool_use", "id": f"call{at}", "name": "Bash"} for at in range(12_000)]

    assert plain.index(chat.assistant(calls)).passages == 3


def test_a_note_past_a_limit_is_named_and_the_others_are_read(limited):
    limited.note("large.md", "aardvark " + "a" * MAX_NOTE_BYTES)
    limited.note("long.md", "baboon" + "\n" * (MAX_NOTE_LINES + 1))
    limited.note("yaml.md", f"---\ntags: {'[' * 9000}{']' * 9000}\n---\n\ncamel")
    limited.note("quotes.md", f"{'>' * 5000} dingo\n\n{'- ' * 5000}a\n\n{OTHER_RULE}")
    limited.note("sound.md", RULE)

    limited.run("index", "--yes")
    status = limited.run("status").stdout

    for problem in ("larger than 2 MB", "longer than 100,000 lines", "nested over 24 deep"):
        assert problem in status
    assert not limited.search("aardvark baboon")
    assert limited.search("camel")
    assert limited.search("dingo")
    assert {RULE, OTHER_RULE} <= set(limited.texts())


def test_no_prompt_is_blocked_and_the_next_is_answered(limited):
    limited.say(RULE)
    limited.run("daemon", "start")  # it inherits the caps
    home, event = str(limited.home.path), "UserPromptSubmit"
    opening = json.dumps({"cwd": str(limited.repo), "prompt": ASKS_FOR_THE_RULE})[:-2]
    within = f'{opening}\\n{WIDE}{"=" * (MAX_BYTES - 1000)}"}}'
    courier = [sys.executable, "-I", "-S", CHECKOUT / "hooks" / "hookmem_courier.py"]
    limited.ran_a_hook = True

    done = run_capped(*courier, event, home, input=within.replace("=", "=" * 1000, 1))

    assert (done.stdout, done.stderr) == ("", "")
    assert done.returncode in (0, -signal.SIGALRM)  # on a busy machine, its own deadline
    assert client.request(home, event, f'{opening}", "a": {DEEP}}}'.encode(), 60) == b""
    assert RULE.encode() in client.request(home, event, within.encode(), 60)


def test_a_statement_past_the_limit_is_refused_and_not_cut(limited):
    done = limited.run("remember", given=f"Never do{' ' * 30 * MAX_GIVEN_CHARS}this.", status=1)

    assert "at most 1,000 characters" in done.stderr
    assert limited.texts() == []


def test_the_mcp_server_refuses_a_text_past_its_limit_and_goes_on(limited):
    calls = [
        ("memory_search", {"query": "a " * 50_001}, "at most 100,000 characters"),
        ("memory_remember", {"content": "a " * MAX_NOTE_BYTES}, "at most 1,000 characters"),
        ("memory_write", {"content": "a " * MAX_NOTE_BYTES}, "limit of 2 MB"),
        ("memory_write", {"content": "a\n" * (MAX_NOTE_LINES + 1)}, "100,000 lines"),
        ("memory_remember", {"content": "a" * MAX_GIVEN_CHARS}, "Remembered"),
    ]
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    with subprocess.Popen(
        [*limited.command, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:

        def ask(method, **parameters):
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}
            print(json.dumps(request), file=server.stdin, flush=True)
            return server.stdout.readline()

        ask("initialize", **hello, clientInfo={"name": "test", "version": "1"})
        for name, arguments, answer in calls:
            assert answer in ask("tools/call", name=name, arguments=arguments)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("a" * (MAX_FILE_BYTES + 1), "larger than 2 MB"),
        (section.with_body("", "- A line.\n" * (MAX_SECTION_LINES + 1), "\n"), "over 500 lines"),
        (None, "not a regular file"),
    ],
    ids=["large", "long section", "pipe"],
)
def test_a_memory_file_past_a_limit_is_left_and_the_brief_still_arrives(plain, text, reason):
    plain.say(RULE)
    file = plain.repo / "CLAUDE.local.md"
    os.mkfifo(file) if text is None else file.write_text(text)

    greeting = plain.start()

    assert reason in greeting.notice
    assert RULE in greeting.context
    assert text is None or file.read_text() == text


def test_settings_that_are_nested_too_deeply_are_named(limited):
    limited.settings.parent.mkdir()
    limited.settings.write_text(f'{{"hooks": {DEEP}}}')
    assert "nested too deeply" in limited.run("install", "--yes", status=1).stderr

    limited.home.config.write_text(f"exclude:\n{'- ' * 5000}a")
    with pytest.raises(HookmemError, match="nested too deeply"):
        limited.cells()
