"""What a prompt asks, if it asks anything that memory could bear on."""

import re

from hook_plugin.sources.claude_code import read_record
from hook_plugin.sources.prose import typed_lines

# Of a longer prompt, the middle is most likely a paste.
_HEAD_CHARS = 1500
_TAIL_CHARS = 500
_MAX_CHARS = 200_000
# The start of an address or an absolute path says whose machine it is, not what is asked.
_WHEREABOUTS = re.compile(
    r"(?:\bhttps?:/|(?<![\w./:])~?)(?:/[^/\s]{1,80}){1,20}/(?=[^/\s]+/[^/\s]+(?!\S))|\bhttps?://"
)
_SLASH_COMMAND = re.compile(r"\s*(?:/[\w:-]+(?:\s|$)|<command-(?:name|message)>)")


def is_a_command(prompt: str) -> bool:
    return _SLASH_COMMAND.match(prompt) is not None


def persons_part(prompt: str) -> str:
    """Without what the client or the editor added, and with their own words ahead of a paste."""
    record = {"type": "user", "message": {"content": _ends(prompt, _MAX_CHARS, _TAIL_CHARS)}}
    text = "".join(turn.text for turn in read_record(record, {}) or ())
    text = _ends(text, _HEAD_CHARS, _TAIL_CHARS).encode(errors="replace").decode()
    text = _WHEREABOUTS.sub("", text)
    if "\n" not in text:
        return text
    typed = typed_lines(text)
    pasted = (line for line in text.split("\n") if line.strip() not in typed)
    return "\n".join([*typed, *pasted])


def _ends(text: str, head: int, tail: int) -> str:
    return text if len(text) <= head + tail else f"{text[:head]}\n{text[-tail:]}"
