"""Seeded makers of odd input, for the fuzzing tests and the longer benchmark."""

import json

from hook_plugin.section import END, START
from tests.conversations import REJECTED, RULE

# What the parsers and patterns take an interest in.
PIECES = (
    *" \t\n\r.!?,:;-_*`~#>|=/\\\"'()[]<@$&1aAé密。’İ\0\xa0\u2028\u0301",
    *(
        "\n\n",
        "\r\n",
        " \n",
        "\\n",
        "\x1b[",
        "a ",
        "aA",
        "a.",
        "a-",
        "a/",
        "1.",
        "a\n",
        "a. ",
        "a, ",
    ),
    *("- ", "> ", "- a\n", "1. ", "# a\n", "|a", "|-", "```\n", "~~", "**a ", "`a` ", "[a](", "]("),
    *(
        "![",
        "[[",
        "[a]: b\n",
        "<a ",
        "<!--",
        "-->",
        "&#",
        "---\n",
        "a: b\n",
        "tags:\n",
        "\u0301\u0323",
    ),
    *("<private>", "</private>", "<system-reminder>", "<pasted_content", "</pasted_content"),
    *(
        "password",
        "password: ",
        "pw ",
        "token=",
        "key ",
        "sk-",
        "eyJ",
        "://",
        "://a:",
        "curl ",
        "mysql",
    ),
    *("cookie:", "bearer ", "login ", "-----BEGIN PRIVATE KEY-----", "password=hunter22 "),
    *(
        "never ",
        "don't ",
        "we use ",
        "no, ",
        "so ",
        "because ",
        "bump ",
        "address ",
        "Conflicts:\n",
    ),
    *(
        "#11",
        "eyJ-",
        "pass:",
        "“a ",
        "~~a",
        "a|b\n-|-\n",
        "The build fails because the cache is stale. ",
    ),
    *("2026-03-02 ", "since May 3 ", "- 2026-03-02, ", " [abc1234]", "## a (hookmem)\n", "@a "),
    *(
        f"{START}\n",
        f"{END}\n",
        f"{RULE} ",
        "a long line that was wrapped, and that goes on " * 2 + "x\n",
    ),
)
_HALF_A_CHARACTER = "\ud83d"
_ODD_VALUES = (
    *(None, True, 0, -1, 10**30, 1.5, float("nan"), "", [], {}, [[]], [None], [{}], {"": {}}),
    *(_HALF_A_CHARACTER, "\0", "/\0/a", f"/{_HALF_A_CHARACTER}/a", "/" + "a" * 5000, "/a" * 3000),
    *(
        "..",
        "~",
        "-x",
        "/",
        "0001-01-01T00:00:00Z",
        "9999-12-31T23:59:59Z",
        "0001-01-01T00:00+23:00",
    ),
    *("user", "assistant", "text", "tool_use", "tool_result", "Edit", "ExitPlanMode"),
)


def odd_text(chance, most=12):
    pieces = chance.choices(PIECES, k=chance.randint(0, most))
    return "".join(piece * chance.choice([1, 1, 1, 2, 3, 30]) for piece in pieces)


def mutated(value, chance):
    """A copy of a JSON value in which one part is dropped, repeated or replaced."""
    if isinstance(value, dict | list) and value and chance.random() < 0.93:
        copy = value.copy()
        places = list(copy) if isinstance(copy, dict) else range(len(copy))
        # Most of the structure lies below a few of the keys.
        weights = [5 if isinstance(copy[each], dict | list) else 1 for each in places]
        [place] = chance.choices(places, weights)
        if (way := chance.random()) < 0.08:
            del copy[place]
        elif way < 0.14:
            extra = copy[place]
            return [*copy, extra] if isinstance(copy, list) else copy | {odd_text(chance): extra}
        else:
            copy[place] = mutated(copy[place], chance)
        return copy
    if isinstance(value, str) and chance.random() < 0.5:
        at = chance.randint(0, len(value))
        return value[:at] + chance.choice([_HALF_A_CHARACTER, odd_text(chance)]) + value[at:]
    return chance.choice(_ODD_VALUES)


def damaged_line(value, chance):
    """One line of JSON, changed in its structure and now and then in its bytes."""
    for _ in range(chance.randint(1, 3)):
        value = mutated(value, chance)
    line = json.dumps(value).encode()
    if chance.random() < 0.1:
        at = chance.randrange(len(line))
        line = line[:at] + chance.randbytes(2) + line[at + chance.choice([0, 1, len(line)]) :]
    return line.replace(b"\n", b"") + b"\n"


def with_every_kind_of_record(chat):
    asked = {"questions": [{"question": "Which?", "options": [{"label": "B", "description": "b"}]}]}
    chat.user(RULE).assistant("The build fails because the cache is stale. I'll clear it.")
    chat.edit("src/cache.py").tool("Bash", {"command": "make"}, "no rule", error=True)
    chat.tool("MultiEdit", {"file_path": "a.py", "edits": [{"old_string": "a", "new_string": "b"}]})
    chat.tool("AskUserQuestion", asked, details=asked | {"answers": {"Which?": "B"}})
    chat.tool("ExitPlanMode", {"plan": "# Plan\n\nCache it."}, "User has approved your plan.")
    chat.tool("Write", {"file_path": "b.py", "content": "b"}, f"{REJECTED}not there", error=True)
    chat.add("attachment", attachment={"type": "queued_command", "prompt": "And the docs."})
    return chat.add("system", subtype="local_command")


def damaged_transcript(chat, chance):
    """Its first and last lines are sound, and the last says "The end of" and the session."""
    first, *records = with_every_kind_of_record(chat).records
    lines = [damaged_line(each, chance) for each in [first, *records]]
    last = chat.user(f"The end of {chat.session}.", parentUuid=None).records[-1]
    chat.path.parent.mkdir(parents=True, exist_ok=True)
    sound = [json.dumps(each).encode() + b"\n" for each in (first, last)]
    chat.path.write_bytes(b"".join([sound[0], *lines, sound[1]]))
    return chat.path
