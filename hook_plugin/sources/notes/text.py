"""From a note's file to the text that may be stored."""

import os
import re
import stat
import unicodedata
from pathlib import Path

from hook_plugin.errors import NoteError
from hook_plugin.sources.notes.echoes import without_echoes
from hook_plugin.sources.notes.files import MAX_NOTE_BYTES, MAX_NOTE_LINES
from hook_plugin.sources.scrub import scrub_document
from hook_plugin.textfile import decode

_CONTROL = re.compile(r"[\x01-\x07\x0e-\x19\x1c-\x1f]")
# Putting a run of combining marks in order takes time by the square of its length.
_MANY_MARKS = re.compile(r"([^\w\x00-\x7f]{64})")
_NOT_A_FILE = "not a regular file; put a markdown file in its place"


def read_text(path: Path) -> str:
    try:
        data = _read_bytes(path)
    except FileNotFoundError:
        raise
    except NotADirectoryError as error:
        raise FileNotFoundError(*error.args, str(path)) from error
    except OSError as error:
        reason = (error.strerror or "unknown error").lower()
        raise NoteError(f"cannot be read ({reason}); check its permissions") from error
    if len(data) > MAX_NOTE_BYTES:
        raise NoteError(f"larger than {MAX_NOTE_BYTES >> 20} MB; split it into smaller notes")
    text = decode(data)
    if _is_binary(text):
        raise NoteError("binary, not text; save it as UTF-8 or give it another extension")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > MAX_NOTE_LINES:
        raise NoteError(f"longer than {MAX_NOTE_LINES:,} lines; split it into smaller notes")
    return text


def visible(text: str) -> str:
    """Without secrets, private parts and our own output. Every line keeps its number."""
    if not text.isascii():
        text = "".join(unicodedata.normalize("NFC", piece) for piece in _MANY_MARKS.split(text))
    # Scrubbed first, or an opening <private> could go with the section and leave its text behind.
    return without_echoes(scrub_document(text))


def _is_binary(text: str) -> bool:
    """A stray control character, as pasted from a terminal, does not make it so."""
    return text.count("\0") * 100 > len(text) or len(_CONTROL.findall(text)) * 20 > len(text)


def _read_bytes(path: Path) -> bytes:
    if not stat.S_ISREG(path.stat().st_mode):
        raise NoteError(_NOT_A_FILE)
    # It may have become a pipe since, and opening one would wait for a writer.
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as stream:
        if not stat.S_ISREG(os.fstat(stream.fileno()).st_mode):
            raise NoteError(_NOT_A_FILE)
        return stream.read(MAX_NOTE_BYTES + 1)
