"""Seeded odd input: nothing crashes, what must hold still does, and no text is slow to read."""

import json
import random
import re
import sys
from contextlib import suppress

import pytest

from hook_plugin import section
from hook_plugin.recall.brief import defused
from hook_plugin.sources import long_json
from hook_plugin.sources.notes.parsing import parse
from hook_plugin.sources.notes.text import visible
from hook_plugin.sources.scrub import scrub, scrub_document
from tests.caps import run_capped
from tests.conftest import CHECKOUT
from tests.conversations import RULE
from tests.mutations import damaged_transcript, odd_text
from tests.text_readers import READERS

TOKEN = "ghp_" + "Ab3dEf6hIj9kLm2nOp5qRs8tUv1wXy4zAb7c"

# A reader, a lead, a piece and a count. Each is slow for any work that grows by the square.
RUNS = [
    ("scrubber", "", "eyJ-", 60_000),
    ("scrubber", "", "pass:", 30_000),
    ("section edits", "", "~", 100_000),
    ("note", "a", "\u0301\u0323", 250_000),
    ("prompt", "<pasted_content", " </pasted_content", 100_000),
    ("reply", "a", "](", 50_000),
    ("reply", "", f"{'|a' * 250}\n{'|-' * 250}\n" + "a\n" * 250 + "\n", 60),
    ("reply", "", "The build fails because the cache is stale.\n", 2000),
    ("answer", "a", " ", 200_000),
    ("commit message", "a\n\ncloses ", "#11", 40),
    ("commit message", "a", " \n", 100_000),
    ("brief", "", "-", 200_000),
]
READ_RUNS = """
import json, sys
from tests.text_readers import READERS
for name, lead, piece, count in json.load(sys.stdin):
    print(name, repr(piece[:20]), flush=True)
    READERS[name][0](lead + piece * count + "x")
"""


def odd_texts(count, seed=0):
    chance = random.Random(seed)
    return [odd_text(chance) for _ in range(count)]


@pytest.mark.parametrize("name", READERS)
def test_no_text_crashes_a_reader(name):
    for text in odd_texts(40, seed=name):
        READERS[name][0](text)


def test_long_runs_of_one_piece_are_read_within_the_caps():
    done = run_capped(sys.executable, "-c", READ_RUNS, input=json.dumps(RUNS), cwd=CHECKOUT)

    assert done.returncode == 0, done.stdout + done.stderr


def test_a_damaged_line_costs_no_other_line_of_its_transcript(plain):
    chance = random.Random(0)
    chats = [plain.conversation(f"chat{at}") for at in range(40)]
    paths = [damaged_transcript(chat, chance) for chat in chats]
    for name in ("a\0b/c.py", "\ud83d/c.py", "a" * 5000):
        chat = plain.conversation(f"edit{len(paths)}").user(RULE).edit(name)
        paths.append(chat.path)
        chat.path.write_text("".join(json.dumps(each) + "\n" for each in chat.records))

    assert plain.index(*paths).skipped == {}
    found = " ".join(item.text for item in plain.search("end", limit=0))
    assert [chat.session for chat in chats if f"The end of {chat.session}." not in found] == []
    assert RULE in plain.start().context


def test_a_long_line_is_cut_to_json_of_the_same_shape(monkeypatch):
    monkeypatch.setattr(long_json, "MAX_VALUES", 20)
    monkeypatch.setattr(long_json, "_KEPT_BYTES", 150)
    monkeypatch.setattr(long_json, "_STRING_BYTES", 50)
    for at, (one, other) in enumerate(zip(odd_texts(300), odd_texts(300, seed=1), strict=True)):
        line = json.dumps({"a": [one, other, 1], "b": "short"}, ensure_ascii=bool(at % 2))
        cut = json.loads(long_json.bounded(line.encode()).decode(errors="ignore"))

        assert (one.startswith(cut["a"][0]), other.startswith(cut["a"][1])) == (True, True)
        assert (cut["a"][2:], cut["b"]) == ([1], "short")


def test_a_secret_and_a_private_part_go_whatever_stands_around_them():
    for before, after in zip(odd_texts(300), odd_texts(300, seed=1), strict=True):
        text = f"{before} \n{TOKEN}\n {after}"
        assert TOKEN[4:] not in scrub(text) + scrub_document(text)
        assert "zebra" not in scrub(f"{before} \n<private>zebra</private>{after}")


def test_a_note_keeps_its_line_numbers_and_its_chunks_lie_within_it():
    for text in (each.replace("\r", "\n") for each in odd_texts(200)):
        lines = text.count("\n") + 1

        assert visible(text).count("\n") + 1 == lines
        assert all(
            1 <= each.lines[0] <= each.lines[1] <= lines for each in parse(visible(text)).chunks
        )


def test_any_query_is_only_words_to_the_index(plain):
    plain.say(RULE)
    with plain.memory() as memory:
        for text in odd_texts(30):
            memory.search(text[:4000])
        for text in ('"', "NOT", "a:", "(", "*", "^", "NEAR(", "\0", "\ud83d", "-", "{a}:"):
            assert RULE in memory.search(f"{text} pnpm {text} lockfile")[0].text


def test_a_section_is_found_again_and_leaves_no_trace_in_any_file():
    for text, said in zip(odd_texts(500), odd_texts(500, seed=1), strict=True):
        body = f"- {defused(said)} [abc1234]"
        with suppress(section.BrokenMarkers):
            if section.find(text) is None:
                written = section.with_body(text, body, "\n")

                assert section.body_of(written) == body
                assert section.without_section(written) == text
        assert not re.search("<!--|-->|\n", body)


def test_a_group_that_repeats_possessively_is_atomic():
    """Before Python 3.11.5, as in Debian 12, `(?:ab)*+` keeps what a failed round took."""
    repeat = r"(?:[*+?]|\{+[\d,]+\}+)\+"
    piece = re.compile(rf"\\.|\[\^?\]?(?:\\.|[^\]\\\n])*\]|\((?:\?>)?|\)(?:{repeat})?")
    for file in (CHECKOUT / "hook_plugin").rglob("*.py"):
        source, openings = file.read_text(encoding="utf-8"), []
        for found in piece.findall(source) if re.search(rf"\){repeat}", source) else ():
            if found[0] == "(":
                openings.append(found)
            elif found[0] == ")" and openings:
                assert openings.pop() == "(?>" or found == ")", file
