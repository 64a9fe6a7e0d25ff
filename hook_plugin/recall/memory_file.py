"""Which file holds a working tree's memory section, and putting it there or taking it out."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from hook_plugin import section
from hook_plugin.errors import HookmemError
from hook_plugin.home import claude_folder, holds_users_home, missing_parts, real_path
from hook_plugin.project import Checkout
from hook_plugin.recall.section_edits import Edits, edits_in, with_version
from hook_plugin.store.places import Place
from hook_plugin.store.registry import Placement, Registry
from hook_plugin.textfile import TextFile, write_atomically

_SHARED = "CLAUDE.md"
_PERSONAL = "CLAUDE.local.md"
_RULES = ".claude/rules/hookmem.local.md"
_CLAUDE_FILES = (_SHARED, ".claude/CLAUDE.md", _PERSONAL)
_EXCLUDE_COMMENT = "# hookmem: personal memory"
_SUBFOLDERS_TO_LOOK_AT = 500
_MAX_INSTRUCTION_CHARS = 200_000
MAX_FILE_BYTES = 2 << 20
# Each line that a person adds becomes a memory while a conversation waits to start.
MAX_SECTION_LINES = 500
_MAX_SECTION_CHARS = 50_000


class MemoryFile:
    def __init__(self, registry: Registry, place: Place, setting: str) -> None:
        self._registry = registry
        self._place = place
        self._setting = setting
        self._all_placements = registry.placements(place.project)
        self._placements = [each for each in self._all_placements if each.root == place.root]

    @property
    def former_paths(self) -> list[Path]:
        """Where the section stood before any write through this object."""
        return [placement.path for placement in self._placements]

    def target(self) -> Path | None:
        """Where the section belongs, as far as can be told without changing anything."""
        return next((path for path, _ in self._candidates()), None)

    def loaded(self) -> str:
        """The section as a conversation that started just now may have loaded it."""
        paths = self.former_paths
        if not paths and (target := self.target()):
            paths = [target]
        return "\n".join(section.body_of(_read(path).text) for path in paths)

    def loaded_from_above(self) -> str:
        """A worktree inside the main checkout is given that one's section too."""
        above = self._place.root.parents
        paths = (each.path for each in self._all_placements if each.root in above)
        with suppress(HookmemError):
            return "\n".join(section.body_of(_read(path).text) for path in paths)
        return ""

    def wrote(self, short_id: str) -> bool:
        """Whether a line with this id is ours, and not from someone else's store."""
        return any(
            short_id in version for each in self._all_placements for version in each.versions
        )

    def edits(self) -> list[Edits]:
        """In a tracked file, a pull or a checkout would look like one."""
        found = []
        for placement in self._placements:
            edits = edits_in(section.body_of(_read(placement.path).text), placement.versions)
            real = real_path(placement.path) if edits else None
            if real and not ((checkout := Checkout.holding(real.parent)) and checkout.tracks(real)):
                found.append(edits)
        return found

    def mark_edits_as_read(self) -> None:
        """The person's editor has moved on, so going back to an earlier wording is an edit too."""
        for placement in self._placements:
            versions = with_version((), section.body_of(_read(placement.path).text))
            self._registry.add_placement(replace(placement, versions=versions))

    def instructions(self) -> str:
        """What the user's own instruction files already say."""
        names = {*_CLAUDE_FILES, "AGENTS.md", self._setting} - {"auto", "none"}
        paths = [*(self._place.root / name for name in sorted(names)), claude_folder() / _SHARED]
        texts = []
        for path in paths:
            with suppress(HookmemError):
                if os.path.isfile(path):
                    texts.append(_own_text(path))
        return "\n\n".join(texts)[:_MAX_INSTRUCTION_CHARS]

    def write(self, body: str) -> Path | None:
        """Make the section say this, and give its file. With nothing to say, no file is made."""
        written = None
        if body or self._placements:
            for path, needs_hiding in self._candidates():
                if self._write_to(path, body, needs_hiding):
                    written = path
                    break
        for placement in self._placements:
            if placement.path != written:
                remove_section(self._registry, placement)
        return written

    def _candidates(self) -> list[tuple[Path, bool]]:
        """The files that may hold it, best first, and whether git has yet to ignore each."""
        root = self._place.root
        if self._setting == "none" or not root.is_dir() or self._reaches_other_projects():
            return []
        if self._setting != "auto":
            path = root / self._setting
            return [(path, path.name.endswith(".local.md") and not _private(path))]
        names = [_RULES] if self._relies_on_agents_file() else [_SHARED, _PERSONAL, _RULES]
        private = _private(*(root / name for name in names))
        return [
            (root / name, root / name not in private)
            for name in names
            if name != _SHARED or root / name in private
        ]

    def _write_to(self, path: Path, body: str, needs_hiding: bool) -> bool:
        known = next((each for each in self._placements if each.path == path), None)
        placement = known or Placement(path, self._place.root, self._place.project.id)
        document = _read(path)
        # With nothing to say, the markers stay only to keep their place in the user's own text.
        if not body and not (
            section.find(document.text) and section.without_section(document.text).strip()
        ):
            return False
        updated = section.with_body(document.text, body, document.newline)
        if needs_hiding:
            placement = _hidden_from_git(placement)
            if self._setting == "auto" and not _private(path):
                _unhide(self._registry, placement)
                return False
        created = dict.fromkeys([*placement.created, *missing_parts(path)])
        placement = replace(placement, created=tuple(created))
        if placement != known:
            self._registry.add_placement(placement)
        if document.encode(updated) != document.encode(document.text):
            _save(path, document.encode(updated))
        # Only now, or a failed write would look like an edit. As the file's encoding has it.
        written = document.encode(body)[len(document.mark) :].decode(document.encoding)
        if (versions := with_version(placement.versions, written)) != placement.versions:
            self._registry.add_placement(replace(placement, versions=versions))
        return True

    def _reaches_other_projects(self) -> bool:
        """Claude Code loads the files of every folder above the one that it runs in."""
        root = self._place.root
        if holds_users_home(root):
            return True
        if self._place.checkout or self._setting != "auto":
            return False
        with os.scandir(root) as entries:
            children = [each.path for each in islice(entries, _SUBFOLDERS_TO_LOOK_AT)]
        return any(os.path.exists(f"{child}/.git") for child in children) or any(
            Path(project.root).is_relative_to(root) and os.path.exists(f"{project.root}/.git")
            for project in self._registry.projects()
        )

    def _relies_on_agents_file(self) -> bool:
        """A CLAUDE.md or CLAUDE.local.md of our making would switch AGENTS.md off."""
        root = self._place.root
        ours = {path for placement in self._placements for path in placement.created}

        def is_the_users(path: Path) -> bool:
            if not path.exists():
                return False
            return str(path) not in ours or bool(_own_text(path).strip())

        has_agents = any((folder / "AGENTS.md").exists() for folder in (root, *root.parents))
        return has_agents and not any(is_the_users(root / name) for name in _CLAUDE_FILES)


def remove_section(registry: Registry, placement: Placement) -> None:
    """Take out the section and all that was added for it."""
    path = placement.path
    if path.is_file():
        document = _read(path)
        rest = section.without_section(document.text)
        if not rest.strip() and str(path) in placement.created:
            path.unlink()
        elif rest != document.text:
            _save(path, document.encode(rest))
    for folder in path.parents:
        if str(folder) in placement.created:
            with suppress(OSError):  # someone else's files are in it now
                folder.rmdir()
    _unhide(registry, placement)
    registry.drop_placement(placement)


def _private(*paths: Path) -> set[Path]:
    """Those whose content no commit can pick up. A link counts as the file that it leads to."""
    private = set()
    by_checkout: dict[Checkout, dict[Path, Path]] = {}
    for path in paths:
        real = real_path(path)
        if checkout := Checkout.holding(real.parent):
            by_checkout.setdefault(checkout, {})[path] = real
        elif _is_untracked(path):
            private.add(path)
    for checkout, files in by_checkout.items():
        ignored = checkout.ignored(*files.values()) or set()
        private |= {path for path, real in files.items() if real in ignored}
    return private


def _is_untracked(link: Path) -> bool:
    """A link that came with the repository must not steer our writes to a file outside it."""
    checkout = Checkout.holding(link.parent)
    if checkout is None:
        return True
    steps = (each for each in (link, *link.parents) if each.is_relative_to(checkout.root))
    links = [str(each) for each in steps if each.is_symlink()]
    return checkout.git("ls-files", "--", *links) == ""


def _hidden_from_git(placement: Placement) -> Placement:
    checkout = Checkout.holding(placement.path.parent)
    if checkout is None:
        return placement
    file = checkout.git_folder / "info" / "exclude"
    line = "/" + re.sub(r"([\[\]*?\\])", r"\\\1", str(placement.path.relative_to(checkout.root)))
    document = TextFile.read(file)
    if line not in document.text.splitlines():
        entry = f"{_EXCLUDE_COMMENT}\n{line}"
        ends_a_line = not document.text or document.text.endswith("\n")
        _save(
            file, document.encode(document.text + (f"{entry}\n" if ends_a_line else f"\n{entry}"))
        )
    return replace(placement, exclude_file=str(file), exclude_line=line)


def _unhide(registry: Registry, placement: Placement) -> None:
    """Worktrees share one exclude file, so the line stays while another section needs it."""
    exclusion = (placement.exclude_file, placement.exclude_line)
    others = (each for each in registry.placements() if each.path != placement.path)
    if not placement.exclude_file or any(
        (each.exclude_file, each.exclude_line) == exclusion for each in others
    ):
        return
    file = Path(placement.exclude_file)
    document = TextFile.read(file)
    entry = re.escape(f"{_EXCLUDE_COMMENT}\n{placement.exclude_line}")
    rest = re.sub(rf"{entry}\n|\n?{entry}\Z", "", document.text)
    if rest != document.text:
        _save(file, document.encode(rest))


def _read(path: Path) -> TextFile:
    """A file within the limits whose markers, if it has any, are sound."""
    try:
        if path.exists() and not path.is_file():  # a pipe would never end
            raise OSError(0, "it is not a regular file")
        if path.exists() and path.stat().st_size > MAX_FILE_BYTES:
            raise HookmemError(
                f"{path} was left as it is, because it is larger than {MAX_FILE_BYTES >> 20} MB. "
                "Shorten it, or choose another with `hookmem config set memory_file`."
            )
        document = TextFile.read(path)
        body = section.body_of(document.text)
    except section.BrokenMarkers as found:
        raise HookmemError(
            f"{path} was left as it is, because its hookmem markers are broken ({found}). "
            f"Keep one {section.START} followed by one {section.END}, or delete them all."
        ) from None
    except OSError as error:
        raise HookmemError(
            f"{path} cannot be read ({error.strerror}). Make it a readable file, or choose another "
            "with `hookmem config set memory_file`."
        ) from error
    if len(body) > _MAX_SECTION_CHARS or section.lines_in(body) > MAX_SECTION_LINES:
        raise HookmemError(
            f"{path} was left as it is, because its hookmem section is over {MAX_SECTION_LINES} "
            f"lines or {_MAX_SECTION_CHARS:,} characters. Move what you added to a note."
        )
    return document


def _own_text(path: Path) -> str:
    """The file without our section."""
    return section.without_section(_read(path).text)


def _save(path: Path, data: bytes) -> None:
    try:
        # Replacing a file needs only its folder's permission, so ask about the file itself.
        if path.exists() and not os.access(path, os.W_OK):
            raise PermissionError(13, "it is read-only")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, data)
    except OSError as error:
        raise HookmemError(
            f"{path} cannot be written ({error.strerror}). Make it writable, or run "
            "`hookmem config set memory_file none --project .` there."
        ) from error
