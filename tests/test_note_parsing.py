"""From a note's bytes to its chunks and blocks."""

import codecs
import os
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hook_plugin.errors import NoteError
from hook_plugin.records import CellType
from hook_plugin.section import END, START
from hook_plugin.sources.notes import markdown
from hook_plugin.sources.notes.chunking import MAX_CHUNK_CHARS
from hook_plugin.sources.notes.files import MAX_NOTE_BYTES
from hook_plugin.sources.notes.parsing import Block, Chunk, FrontMatter, parse
from hook_plugin.sources.notes.text import read_text, visible

NOTE = "# Café\n\nThe “blue” menu costs 5 €.\n"
KEY_LINE = "A1b2C3d4" * 8
KEY = f"-----BEGIN RSA PRIVATE {'KEY'}-----\n{KEY_LINE}\n-----END RSA PRIVATE KEY-----"
OUR_LINE = "- 2026-01-05, the user said: Use tabs. [0a1b2c3]"
BRIEF = (
    "## Dated notes from earlier conversations (hookmem)\n\nEach was true when it was said.\n\n"
    f'{OUR_LINE}\n\nRecent conversations:\n\n- 2026-01-05: "Tabs"\n\nTry memory_search.'
)


def blocks(text):
    return [block.text for chunk in parse(text).chunks for block in chunk.blocks]


def numbered(text):
    return {number: line for number, line in enumerate(text.split("\n"), 1) if line.strip()}


def sentences(count, seed=0):
    chance = random.Random(seed)
    words = ["order", "invoice", "queue", "retries", "nightly", "export", "cache", "the", "a"]
    return [
        f"Rule {n} {' '.join(chance.choices(words, k=chance.randint(4, 25)))}."
        for n in range(count)
    ]


@pytest.mark.parametrize(
    "data",
    [
        NOTE.encode(),
        NOTE.encode("utf-8-sig"),
        NOTE.replace("\n", "\r\n").encode("utf-16"),
        NOTE.replace("\n", "\r").encode(),
        codecs.BOM_UTF16_BE + NOTE.encode("utf-16-be"),
        NOTE.encode("utf-16-le"),
        NOTE.encode("utf-32"),
        NOTE.encode("cp1252"),
    ],
)
def test_a_note_reads_the_same_however_it_was_saved(tmp_path, data):
    (tmp_path / "a.md").write_bytes(data)
    assert read_text(tmp_path / "a.md") == NOTE


def test_a_stray_byte_garbles_nothing_else(tmp_path):
    (tmp_path / "a.md").write_bytes(NOTE.encode() + b"\xff")
    assert read_text(tmp_path / "a.md") == f"{NOTE}\ufffd"
    (tmp_path / "a.md").write_text(f"{NOTE * 2}\0{NOTE}")
    assert visible(read_text(tmp_path / "a.md")) == NOTE * 3


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda path: path.write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"), "binary"),
        (lambda path: path.write_bytes(random.Random(1).randbytes(4000)), "binary"),
        (lambda path: path.write_bytes(b"a" * (MAX_NOTE_BYTES + 1)), "larger than 2 MB; split"),
        (lambda path: path.symlink_to(path), "cannot be read"),
        (lambda path: path.mkdir(), "not a regular file"),
        (os.mkfifo, "not a regular file"),
    ],
)
def test_what_is_no_note_is_refused_with_a_reason(tmp_path, make, reason):
    make(tmp_path / "a.md")
    with pytest.raises(NoteError, match=f"^{reason}"):
        read_text(tmp_path / "a.md")


def test_a_missing_note_is_not_a_broken_one(tmp_path):
    (tmp_path / "file").touch()
    for path in (tmp_path / "a.md", tmp_path / "file" / "a.md"):
        with pytest.raises(FileNotFoundError):
            read_text(path)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (f"a {KEY} b\nc", {1: "a [redacted]", 3: " b", 4: "c"}),
        ("a <private>x\n<private>y</private>\nz</private> b", {1: "a ", 3: " b"}),
        ("a\n<private>x\ny", {1: "a"}),
        ("Use `<private>`\nand `</private>`", {1: "Use `<private>`", 2: "and `</private>`"}),
        ("`<private> tags`\nb<private>x</private>", {1: "`<private> tags`", 2: "b"}),
        ("`a <private>x</private>`", {1: "`a `"}),
        ("it`s <private>x `y`\nz</private>b", {1: "it`s ", 2: "b"}),
        ("<private>x `</private>`\ny</private>b", {2: "b"}),
        (f"a\n{START}\nx\n{END}\nb", {1: "a", 5: "b"}),
        (f"{START}\nx\n{END}\na\n{START}\ny\n{END}\nb", {4: "a", 8: "b"}),
        (f"a\n{START}\n{BRIEF}\n\nb", {1: "a", 15: "b"}),
        (f"a\n{BRIEF}\n{END}\nb", {1: "a", 14: "b"}),
        (f"{END}\na\n{START}\nb", {2: "a", 4: "b"}),
        (f"{END}\n```\n{START}\nx\n{END}\n```", {2: "```", 3: START, 4: "x", 5: END, 6: "```"}),
        (f"```\n{START}\nx\n{END}\n```", {1: "```", 2: START, 3: "x", 4: END, 5: "```"}),
        (f"a\n> {OUR_LINE}\nb", {1: "a", 3: "b"}),
    ],
)
def test_what_is_hidden_leaves_the_other_lines_in_place(text, kept):
    assert numbered(visible(text)) == kept
    assert visible(text).count("\n") == text.count("\n")


def test_chunks_follow_the_headings():
    text = (
        "Intro.\n\n# The *shop*\n\n## Build\n\n```sh\n# not a heading\n```\n\n"
        "Deploy\n------\nOn Fridays.\n\n> # quoted\n\n\n## Empty\n"
    )
    deploy = (Block("On Fridays.", (13, 13), False),)
    assert parse(text).chunks == (
        Chunk((), "Intro.", (1, 1), (Block("Intro.", (1, 1), False),)),
        Chunk(("The shop", "Build"), "```sh\n# not a heading\n```", (5, 9), ()),
        Chunk(("The shop", "Deploy"), "On Fridays.\n\n> # quoted", (11, 15), deploy),
        Chunk(("The shop", "Empty"), "", (18, 18), ()),
    )


def test_a_heading_too_long_for_the_trail_stays_in_the_body():
    heading = f"# {'word ' * 50}zebra"
    [chunk] = parse(heading).chunks
    assert chunk.body == heading
    assert len(chunk.trail[0]) <= 120


@pytest.mark.parametrize(
    ("shape", "joint"), [("{}\nwrapped", "\n\n"), ("- {}\n  - below", "\n"), ("{}", " ")]
)
def test_a_long_section_is_cut_between_paragraphs_items_or_sentences(shape, joint):
    text = joint.join(map(shape.format, sentences(60)))
    bodies = [chunk.body for chunk in parse(text).chunks]

    assert joint.join(bodies) == text
    assert all(body.startswith(shape.format("Rule")[:4]) for body in bodies)
    assert all(300 <= len(body) + 1 <= MAX_CHUNK_CHARS + 1 for body in bodies[:-1])


def test_a_fence_that_fits_is_kept_whole_with_its_lead_in():
    fence = "Run this:\n\n```\n" + "make all\n\n" * 60 + "```"
    assert [chunk.body for chunk in parse(f"{'word ' * 90}\n\n{fence}").chunks][1:] == [fence]


def test_text_without_spaces_is_cut_after_its_sentences():
    text = "请求失败时我们会重试三次。" * 200
    bodies = [chunk.body for chunk in parse(text).chunks]
    assert "".join(bodies) == text
    assert all(body.endswith("。") and len(body) <= MAX_CHUNK_CHARS for body in bodies)


@pytest.mark.parametrize("joint", ["\n\n", "\n- ", " "])
def test_an_insertion_changes_only_the_chunks_near_it(joint):
    parts = sentences(400)
    before = {chunk.body for chunk in parse(joint.join(parts)).chunks}
    changed = []
    for at in range(0, 200, 20):
        edited = joint.join([*parts[:at], *sentences(1, seed=at + 1), *parts[at:]])
        changed.append(len({chunk.body for chunk in parse(edited).chunks} - before))
    assert len(before) > 50
    assert sum(changed) <= 2.5 * len(changed)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We **do** use\n_soft_ `wraps`.", ["We do use soft `wraps`."]),
        (
            "See [the guide](g.md), https://a.example/x_y_z.",
            ["See the guide, https://a.example/x_y_z."],
        ),
        ("[The guide][g] helps.\n\n[g]: guide.md", ["The guide helps."]),
        ("[[Billing|Invoices]] and [[Tax]] ![[a.png]] `[[x]]`", ["Invoices and Tax `[[x]]`"]),
        ("A ![logo](a.png)<!-- x --> <b>bold</b><br>step %%y%%", ["A bold step"]),
        ("Push <branch> as List<User>.", ["Push <branch> as List<User>."]),
        ("Keep __init__.py __very short__.", ["Keep __init__.py very short."]),
        ("We use ~~MySQL~~ <del>Oracle</del> ==Postgres==.", ["We use Postgres."]),
        ("> [!NOTE]\n> Mind the gap.", ["Mind the gap."]),
        ("**Never:**\n\n- force-push\n- squash", ["Never: force-push", "Never: squash"]),
        ("We use git. Never:\n1. rebase", ["We use git.", "Never: rebase"]),
        ("- In CI:\n  - never:\n    - retry\n- Lint", ["In CI: never: retry", "Lint"]),
        ("Never:\n- git\n  - rebase", ["Never: git", "Never: rebase"]),
        ("Never:\n\n## Always\n\n- test", ["Never:", "test"]),
        ("Test with:\n\n```sh\nmake \\\n  test\n```", ["Test with: `make test`"]),
        ("Run:\n\n    cd web\n    make", ["Run: `cd web`; `make`"]),
        ("Run:\n```\na\nb\nc\n```\n\n```\nd\n```", ["Run:"]),
        ("| Env | Port |\n|-|-|\n| dev | `80` |\n| ci | |", ["Env: dev; Port: `80`", "Env: ci"]),
        ("Soon:\n- [ ] ship\n- [X] test\n- [ ]", ["[ ] Soon: ship", "[x] Soon: test"]),
        ("<!--\nhidden\n-->\n\n<div>\nraw\n</div>", []),
    ],
)
def test_each_block_reads_alone(text, expected):
    assert blocks(text) == expected


def test_blocks_know_their_lines():
    [chunk] = parse("# A\nOne\ntwo.\n\n- Run:\n  ```\n  make\n  ```\n- Rest\n").chunks
    assert chunk.blocks == (
        Block("One two.", (2, 3), False),
        Block("Run: `make`", (5, 8), True),
        Block("Rest", (9, 9), True),
    )


def test_a_very_long_paragraph_loses_no_sentence():
    found = blocks("\n".join(sentences(200)))
    assert len(found) > 1
    assert " ".join(found) == " ".join(sentences(200))


@pytest.mark.parametrize(
    ("yaml", "front"),
    [
        ("Type: Decision\nTOPIC: Billing", FrontMatter(CellType.DECISION, "Billing")),
        ("type: feedback", FrontMatter(CellType.PREFERENCE)),
        ("name: x\nmetadata:\n  type: project", FrontMatter(CellType.FACT)),
        ("type: meeting\ntopic: null\npinned: no", FrontMatter()),
        ("pinned:\tyes", FrontMatter(pinned=True)),
        ('pinned: "true"', FrontMatter(pinned=True)),
        ("tags: [a, '#b', 2026]", FrontMatter(tags=("a", "b", "2026"))),
        ("tags: #a #b", FrontMatter(tags=("a", "b"))),
        ("tags: a, b c", FrontMatter(tags=("a", "b c"))),
        ("tags:\n  - #a\n  - b\naliases: Old name", FrontMatter(tags=("a", "b", "Old name"))),
        ("topic: [[Billing]]", FrontMatter(topic="Billing")),
        ("date: 2026-03-01", FrontMatter(date="2026-03-01T00:00:00Z")),
        ("date: 2026-03-01T10:00:00+01:00", FrontMatter(date="2026-03-01T09:00:00Z")),
        ("date: 2026-13-45", FrontMatter()),
        ("tags: &a [x, *a]\nrun: !!python/name:os.system ''", FrontMatter(tags=("x",))),
    ],
)
@pytest.mark.parametrize("shape", ["---\n{}\n---\nText.", "\n\n--- \n{}\n...\n\nText."])
def test_front_matter_is_read_as_people_write_it(shape, yaml, front):
    parsed = parse(shape.format(yaml))
    assert (parsed.front, parsed.warning) == (front, None)
    assert [chunk.body for chunk in parsed.chunks] == ["Text."]


def test_a_title_and_a_description_stay_findable():
    chunks = parse("---\ntitle: Tax\ndescription: How VAT works\n---\n# Tax\n## Rates\n19%").chunks
    assert [(chunk.trail, chunk.body, chunk.lines) for chunk in chunks] == [
        (("Tax",), "description: How VAT works", (3, 3)),
        (("Tax", "Rates"), "19%", (6, 7)),
    ]
    assert [chunk.lines for chunk in parse("---\ntags: a\n---\n").chunks] == [(1, 3)]


@pytest.mark.parametrize(
    ("head", "warning"),
    [
        ("---\npinned: true\ntitle: a: b\n---", "not valid YAML (line 3)"),
        ("---\npinned: true\ntags: [a\ntopic: b\n---", "not valid YAML (line 3)"),
        ("---\npinned:true\n---", "has no keys (line 2)"),
        ("\n---\npinned: true", "never closed (line 2)"),
        pytest.param(f"---\ntags: {'[' * 700}\n---", "nested over 24 deep (line 2)", id="deep"),
    ],
)
def test_broken_front_matter_is_text_with_a_warning(head, warning):
    text = f"{head}\n\nText."
    parsed = parse(text)
    assert warning in parsed.warning
    assert parsed.front == FrontMatter()
    assert [(chunk.trail, chunk.body) for chunk in parsed.chunks] == [((), text.strip())]
    assert blocks(text) == ["Text."]


@pytest.mark.parametrize(
    "text", ["---\nText.", "---\n\nNote: text.\n\n---\n", "---\n# A\nb\n\n---"]
)
def test_an_opening_rule_is_no_front_matter(text):
    assert parse(text).warning is None
    assert len(blocks(text)) == 1


def test_yaml_aliases_do_not_multiply():
    levels = [f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]" for n in range(30)]
    text = "\n".join(["---", "a0: &a0 [x]", *levels, "tags: *a30", "---"])
    assert parse(text).front.tags == ("x",)


def test_deep_nesting_does_not_swallow_the_rest():
    parsed = parse(f"{'- ' * 300}deep\n\n# After\n\nText.")
    assert (parsed.chunks[-1].trail, parsed.chunks[-1].body) == (("After",), "Text.")


@pytest.mark.parametrize("unit", ["> # a\nb\n", "- a\n", "[a *b ", "|a|b|\n|-|-|\nc\n\n"])
def test_a_note_past_the_work_limit_is_still_all_searchable(monkeypatch, unit):
    monkeypatch.setattr(markdown, "_MAX_STEPS", 1000)
    text = f"First.\n\n{unit * 500}\n\nLast."
    parsed = parse(text)
    assert "split it" in parsed.warning
    assert "".join("".join(chunk.body for chunk in parsed.chunks).split()) == "".join(text.split())
    assert blocks(text)[0] == "First."


LINES = st.sampled_from(
    [
        *["", "", " ", "\xa0", "# A", "## B", "### C", "#", "===", "---", "```", "    code"],
        *["- item", "  - below", "1. [ ] one", "> quote", "Lead:", "| a | b |", "|-|-|"],
        *["<!--", "-->", "[a]: b", "word " * 70, "Long one. " * 100, "字" * 900, "a\u2028b"],
    ]
) | st.text("ab #-*`[]<>|:_~\\\t", max_size=12)
NOTES = st.lists(LINES, max_size=40).map(lambda lines: "\n".join(["Start.", "", *lines]))


@settings(max_examples=300)
@given(NOTES)
def test_chunks_hold_every_line_under_its_own_number(text):
    lines, chunks = text.split("\n"), parse(text).chunks
    covered = set()
    for chunk in chunks:
        first, last = chunk.lines
        source = "\n".join(lines[first - 1 : last])
        is_part_of_a_line = len(lines[last - 1]) > MAX_CHUNK_CHARS
        assert chunk.body in source if is_part_of_a_line else source.endswith(chunk.body)
        assert is_part_of_a_line or covered.isdisjoint(range(first, last + 1))
        assert lines[first - 1].strip() and lines[last - 1].strip()
        assert len(chunk.body) <= MAX_CHUNK_CHARS
        assert all(block.text and block.lines[0] <= last for block in chunk.blocks)
        covered.update(range(first, last + 1))
    # A heading with only subsections below it is in their trails instead.
    tokens = markdown.NOTES.outline_of(text).tokens
    headings = [token.map for token in tokens if token.type == "heading_open"]
    covered.update(at + 1 for start, end in headings for at in range(start, end))
    assert set(numbered(text)) <= covered


@given(NOTES, st.sampled_from(["\n- item", "\n\nMore. " * 90, "\n\n## New\n\nText."]))
def test_appending_leaves_earlier_chunks_alone(text, more):
    def places(text):
        return [(chunk.trail, chunk.body, chunk.lines) for chunk in parse(text).chunks]

    earlier = places(text)[:-1]
    assert places(text + more)[: len(earlier)] == earlier


HIDDEN = [KEY, "<private>", "</private>", "`", "```", START, END, BRIEF, "password:", "hunter22x"]


@given(st.lists(st.sampled_from([*HIDDEN, "\n", "\n", " ", "a"]), max_size=25))
def test_scrubbing_keeps_every_line_number(parts):
    lines = "".join(parts).split("\n")
    tagged = "\n".join(f"{line} §{at}" if at % 2 else line for at, line in enumerate(lines))
    seen = visible(tagged).split("\n")
    assert len(seen) == len(lines)
    assert all(line.endswith(f"§{at}") for at, line in enumerate(seen) if "§" in line)
