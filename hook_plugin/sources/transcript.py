"""Stream the turns of a JSON Lines transcript, from where the last read stopped."""

import codecs
import hashlib
import json
import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from hook_plugin.errors import TranscriptError
from hook_plugin.plugins import TranscriptReader, hooks
from hook_plugin.records import Cursor, Turn
from hook_plugin.sources import claude_code, claude_code_fields, long_json
from hook_plugin.textfile import sniff_encoding

# It is streamed, but nothing else is learned meanwhile.
MAX_TRANSCRIPT_BYTES = 8 << 30
# Lines are long, and the default buffer would take several system calls for each.
BUFFER_BYTES = 1 << 20
_HEAD_RECORDS = 20
_HEAD_BYTES = 2 << 20
_TURNS_TO_FIND_START = 200
_SEAL_BYTES = 2048
_PIECE_BYTES = 1 << 20
_WHOLE = msgspec.json.Decoder()
_WHAT_WE_READ = msgspec.json.Decoder(claude_code_fields.Fields)


class Transcript:
    """An open transcript. `broken_lines` and `unknown_records` count what `turns` skipped."""

    def __init__(self, path: Path, stream: BinaryIO) -> None:
        self.path = path
        self.broken_lines = self.unknown_records = 0
        self._stream = stream
        self._encoding, mark = sniff_encoding(stream.read(256))
        self._first_byte = len(mark)
        self._newline = "\n".encode(self._encoding)
        # What choosing a reader has parsed, by where the line lies. Each is handed out once.
        self._parsed: dict[tuple[int, int], dict[str, Any]] = {}
        has_plugins = len(hooks().hookmem_transcript_reader.get_hookimpls()) > 1
        self._decoder: msgspec.json.Decoder[Any] = _WHOLE if has_plugins else _WHAT_WE_READ
        self._reader = self._choose_reader()
        if self._reader is claude_code.read_record:
            self._decoder = _WHAT_WE_READ

    def opening(self) -> Turn | None:
        """The first turn that says where the conversation took place, else the first of all."""
        first = None
        for turn, *_ in islice(self.turns(Cursor()), _TURNS_TO_FIND_START):
            if turn.cwd:
                return turn
            first = first or turn
        return first

    def continues(self, cursor: Cursor) -> bool:
        """False if the file was replaced or cut short since the cursor was sealed."""
        return cursor.seal == self._seal(cursor.offset)

    def sealed(self, cursor: Cursor) -> Cursor:
        return replace(cursor, seal=self._seal(cursor.offset))

    def turns(self, cursor: Cursor) -> Iterator[list[Turn]]:
        """The turns of each record that has any. The cursor moves past every record given."""
        self.broken_lines = self.unknown_records = 0
        if self._reader is None:
            return
        for end, record in self._records(cursor.offset):
            cursor.offset = end
            if record is None:
                continue
            turns = self._reader(record, cursor.reader_state)
            if turns is None:
                self.unknown_records += 1
            elif found := list(turns):
                yield found

    def _choose_reader(self) -> TranscriptReader | None:
        """None while the file holds no whole record."""
        parsed = {}
        start, held = self._first_byte, 0
        for end, record in islice(self._records(0), _HEAD_RECORDS * 50):
            if record is not None:
                parsed[start, end] = record
                held += end - start
            start = end
            if len(parsed) == _HEAD_RECORDS or held > _HEAD_BYTES:
                break
        self._parsed, head = parsed, list(parsed.values())
        reader: TranscriptReader | None = hooks().hookmem_transcript_reader(head=head)
        if reader is None and (head or self.broken_lines):
            raise TranscriptError("it is not a Claude Code transcript, and no plugin reads it")
        return reader

    def _records(self, offset: int) -> Iterator[tuple[int, dict[str, Any] | None]]:
        """Each line's end and its record, if it has one. A half-written last line is left."""
        end = self._stream.seek(max(offset, self._first_byte))
        read_line = self._read_line if self._encoding == "utf-8" else self._read_in_pieces
        while True:
            line, size, finished = read_line()
            start, end = end, end + size
            record = self._parsed.pop((start, end), None) or self._parse(line)
            if record is None and not finished:
                return
            if record is None and (line is None or line.strip(b" \t\r\n\0")):
                self.broken_lines += 1
            yield end, record

    def _read_line(self) -> tuple[bytes | None, int, bool]:
        """A line or None for one past a limit, its size, and whether its end has been written."""
        line = self._stream.readline(_PIECE_BYTES)
        if line.endswith(b"\n"):
            return long_json.bounded(line), len(line), True
        return self._read_in_pieces(line)

    def _read_in_pieces(self, begun: bytes = b"") -> tuple[bytes | None, int, bool]:
        """The line is given in UTF-8, whatever the file's encoding."""
        line, size = bytearray(begun), len(begun)
        is_utf8 = self._encoding == "utf-8"
        decoder = codecs.getincrementaldecoder(self._encoding)(errors="replace")
        finished = False
        while not finished and (piece := self._stream.readline(_PIECE_BYTES)):
            # In UTF-16 the byte 0x0A also occurs inside other characters.
            if (size + len(piece)) % len(self._newline):
                piece += self._stream.read(1)
            size += len(piece)
            finished = piece.endswith(self._newline) and size % len(self._newline) == 0
            if len(line) <= long_json.MAX_BYTES:
                line += piece if is_utf8 else decoder.decode(piece).encode()
        # Half a character is a sign that more is to come, and must not pass for nothing.
        line += decoder.decode(b"", final=True).encode()
        return long_json.bounded(line), size, finished

    def _parse(self, line: bytes | None) -> dict[str, Any] | None:
        if not line:
            return None
        try:
            value = self._loads(line)
        except (ValueError, RecursionError):
            return None
        return value if isinstance(value, dict) else None

    def _loads(self, line: bytes) -> object:
        try:
            return self._decoder.decode(line)
        except (ValueError, msgspec.DecodeError):
            # It refuses bad bytes, lone surrogates, NaN and fields of an odd type.
            return json.loads(line.decode(errors="replace"))

    def _seal(self, offset: int) -> str:
        """A digest of the file's identity and of both ends of the part that was read."""
        descriptor = self._stream.fileno()
        length = min(offset, _SEAL_BYTES)
        ends = os.pread(descriptor, length, 0) + os.pread(descriptor, length, offset - length)
        return f"{os.fstat(descriptor).st_ino}:{hashlib.sha256(ends).hexdigest()[:20]}"
