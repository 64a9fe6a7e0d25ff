"""Finish a word that is still being typed, from the words that were said."""

import re
from collections import Counter
from collections.abc import Sequence

from hook_plugin.store.keywords import quoted
from hook_plugin.store.store import Store

_SHORTEST = 2
_LONGEST_ENDING = 6
_TEXTS_READ = 40


def completed(stores: Sequence[Store], start: str) -> str:
    """The commonest recent word that starts so. One that the index knows stays as it is."""
    if any(_texts(store, quoted(start), 1) for store in stores):
        return start
    word = re.compile(rf"(?<![^\W_]){re.escape(start)}[^\W_]+", re.IGNORECASE)
    # The index has stems, so "deploym" is found only under "deploy".
    for length in range(len(start), max(len(start) - _LONGEST_ENDING, _SHORTEST) - 1, -1):
        query = f"{quoted(start[:length])}*"
        texts = (text for store in stores for text in _texts(store, query, _TEXTS_READ))
        if found := Counter(each for text in texts for each in word.findall(text)):
            return str(found.most_common(1)[0][0])
    return start


def _texts(store: Store, query: str, limit: int) -> list[str]:
    return store.column(
        "SELECT text FROM items WHERE number IN"
        " (SELECT rowid FROM item_words(?) ORDER BY rowid DESC LIMIT ?)",
        *(query, limit),
    )
