"""Tell when words repeat a statement that was retired or corrected.

Claude restates rules in its own words, in conversations that have no cell to show for it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hook_plugin.store.store import Store
from hook_plugin.words import gist_of

_LATEST = 300
_LEAST_SHARED = 3
_MOST_OF_IT = 0.6
_NEVER = "9999"


@dataclass(frozen=True, slots=True)
class Outdated:
    store: Store
    cell_id: str
    words: set[str]
    # What holds instead and since when, if anything does.
    instead: str
    since: str

    def shares(self, words: set[str]) -> bool:
        return len(self.words & words) >= _LEAST_SHARED

    def is_echoed_by(self, text: str, said_at: str, by_claude: bool) -> bool:
        """A person who says it again later means it. Claude does not bring it back."""
        words, old = set(gist_of(text).words), self.words
        if not self.shares(words):
            return False
        shared, new = words & old, set(gist_of(self.instead).words)
        is_earlier = said_at < self.since
        has_the_old_value = _values(shared - new) and not _values((words & new) - old)
        if has_the_old_value:
            return is_earlier or by_claude
        return is_earlier and bool(shared - new) and len(shared) >= _MOST_OF_IT * len(old)


def outdated_in(stores: Sequence[Store]) -> Iterator[Outdated]:
    for store in stores:
        for cell_id, text, instead, since in store.lookups.outdated_wordings(_LATEST):
            yield Outdated(store, cell_id, set(gist_of(text).words), instead or "", since or _NEVER)


def _values(words: set[str]) -> bool:
    return any(character.isdigit() for word in words for character in word)
