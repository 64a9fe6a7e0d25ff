"""Read text files as people save them, and write them back the same way."""

import codecs
import os
import stat
from dataclasses import dataclass
from pathlib import Path

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def sniff_encoding(start: bytes) -> tuple[str, bytes]:
    """The Unicode encoding that a file's first bytes show, and its byte order mark."""
    for mark, encoding in _MARKS.items():
        if start.startswith(mark):
            return encoding, mark
    sample = start[:256]
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if abs(odd - even) * 4 > len(sample):
        return ("utf-16-le" if odd > even else "utf-16-be"), b""
    return "utf-8", b""


def decode(data: bytes) -> str:
    """For reading only. What is not Unicode is taken for Windows-1252."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return data.decode("utf-32", errors="replace")
    encoding, mark = sniff_encoding(data)
    body = data[len(mark) :]
    try:
        return body.decode(encoding)
    except UnicodeDecodeError:
        text = body.decode(encoding, errors="replace")
    # A stray byte must not garble the characters that are sound.
    faults = text.count("\ufffd")
    sound = len(text) - len(text.encode("ascii", errors="ignore")) - faults
    if mark or (encoding == "utf-8" and sound >= faults):
        return text
    return body.decode("cp1252", errors="replace")


@dataclass(frozen=True, slots=True)
class TextFile:
    """A file's text, line ends untouched, with what it takes to get the same bytes back."""

    text: str = ""
    encoding: str = "utf-8"
    mark: bytes = b""

    @classmethod
    def read(cls, path: Path) -> "TextFile":
        """A missing file reads as an empty one."""
        try:
            data = path.read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return cls()
        encoding, mark = sniff_encoding(data)
        body = data[len(mark) :]
        try:
            return cls(body.decode(encoding), encoding, mark)
        except UnicodeDecodeError:
            # Latin-1 maps every byte to itself, so any legacy code page survives a rewrite.
            return cls(body.decode("latin-1"), "latin-1", mark)

    @property
    def newline(self) -> str:
        """The line end that the file uses most."""
        crlf = self.text.count("\r\n")
        counts = {"\n": self.text.count("\n") - crlf, "\r\n": crlf}
        counts["\r"] = self.text.count("\r") - crlf
        return max(counts, key=counts.__getitem__)

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.encoding, errors="replace")


def write_atomically(path: Path, data: bytes) -> None:
    """Replace the file that `path` leads to, keeping its mode. A new file is owner-only."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.hookmem-tmp")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as stream:
            if target.exists():
                before = target.stat()
                if os.geteuid() == 0:
                    os.fchown(stream.fileno(), before.st_uid, before.st_gid)
                os.fchmod(stream.fileno(), stat.S_IMODE(before.st_mode))
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
