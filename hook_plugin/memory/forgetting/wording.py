"""Know a forgotten statement, or some words, wherever they stand."""

from hook_plugin.store.tombstones import Phrases, words_of
from hook_plugin.words import content_words, gist_of, index_text, sentence_pieces, stem

# A shorter statement's words come together by chance, so it must stand word for word.
_TELLING_WORDS = 4


class Wording:
    def __init__(self, by_checksum: Phrases | None = None) -> None:
        """`by_checksum` has the phrases that another machine forgot."""
        self._by_checksum = by_checksum
        self.phrases: set[tuple[str, ...]] = set()
        self._gists: set[frozenset[str]] = set()
        self._all_of: set[str] = set()

    def add_statement(self, text: str) -> list[tuple[str, ...]]:
        sentences = [each for each in sentence_pieces(text) if len(content_words(each)) > 1]
        phrases = [tuple(words_of(each)) for each in sentences]
        self.phrases.update(phrases)
        gists = (frozenset(gist_of(each).words) for each in sentences)
        self._gists.update(gist for gist in gists if len(gist) >= _TELLING_WORDS)
        return phrases

    def add_words(self, words: str) -> None:
        self._all_of = {stem(word) for word in words_of(words)}

    def has_the_words(self, text: str, every: bool = True) -> bool:
        found = self._all_of & {stem(word) for word in words_of(index_text(text))}
        return bool(found) and (found == self._all_of or not every)

    def is_in_sentence(self, sentence: str) -> bool:
        if self._by_checksum and self._by_checksum.occur_in(sentence):
            return True
        spaced = f" {' '.join(words_of(sentence))} "
        if any(f" {' '.join(phrase)} " in spaced for phrase in self.phrases):
            return True
        return any(gist.issubset(gist_of(sentence).words) for gist in self._gists)

    def is_in(self, text: str) -> bool:
        return self.has_the_words(text) or any(map(self.is_in_sentence, sentence_pieces(text)))

    def is_all_of(self, text: str) -> bool:
        """Whether it has nothing but forgotten sentences, word for word."""
        return all(tuple(words_of(each)) in self.phrases for each in sentence_pieces(text))
