"""Words: how text is split for the index and for queries, and when two texts say the same."""

import re
from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import lru_cache

# Han, kana and Hangul, where spaces do not mark off words.
CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
_CJK_RUN = re.compile(f"[{CJK}]+")
_WORD = re.compile(r"[^\W_]+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_CAMEL_CASE = re.compile(r"\b\w{0,60}?(?:[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2})\w*")
_CAMEL_CAPITAL = re.compile(r"[A-Z](?:(?<=[a-z0-9].)|[A-Z][a-z]{2})")
_TOKEN = re.compile(r"[^\W_]+(?:[._:/][^\W_]+)*|[,;.!?()—]")
_PIECE = re.compile(r".+?(?:[.!?]\s+|[\n。！？]\s*|\Z)", re.DOTALL)
_VALUE = re.compile(r"\d+(?:[.,:-]\d+)*")


def wordset(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


STOP_WORDS = wordset("""
    a about after again all also am an and any are as at be because been before being both but
    by can could d did do does doing each every for from get gets had has have he her here him
    his how i if in into is it its just let lets ll m me my of on one only or our out please pls
    re s she should since so some such t than that the their them then there these they this
    those to too up us ve very was we were what when where which while who why will with would
    you your
""")
_NEGATIONS = wordset("""
    no not never without avoid stop instead rather cannot cant dont doesnt didnt isnt arent wont
    shouldnt mustnt nicht nie kein keine nunca pas jamais não не 不 别 ない
""")
# They add force to a statement, and nothing to its meaning.
_EMPHASIS = wordset("""
    always ever must remember reminder note told tell telling said say btw fyi ok okay really
    actually sure make need needs now repo repository project codebase time
""")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|(?<!s)s|e)$")


def is_cjk(character: str) -> bool:
    return _CJK_RUN.match(character) is not None


def camel_parts(word: str) -> list[str]:
    return _HUMP.split(word)


def split_words(text: str) -> list[str]:
    """Runs of letters and digits. CJK text gives each pair of neighbouring characters."""
    return _WORD.findall(_spaced(text))


def index_text(text: str) -> str:
    """The text with all that a query may ask for set apart as words of its own."""
    extras = [" ".join(camel_parts(name)) for name in _camel_case_names(text)]
    if not text.isascii() and (runs := _CJK_RUN.findall(text)):
        extras += [" ".join(run) for run in runs if len(run) > 1]
        text = _spaced(text)
    return " ".join([text, *extras])


def stem(word: str) -> str:
    return _ENDING.sub("", word.lower())


def content_words(text: str) -> set[str]:
    return {stem(word) for word in split_words(text.lower()) if word not in STOP_WORDS}


def overlap(words: Set[str], others: Set[str]) -> float:
    """The share of the smaller set that the other has too."""
    return len(words & others) / max(1, min(len(words), len(others)))


def is_same_wording(one: str, other: str) -> bool:
    """Apart from case, spacing and the full stop."""
    return one.casefold().rstrip(". ").split() == other.casefold().rstrip(". ").split()


def sentence_pieces(text: str) -> list[str]:
    """A rough cut into sentences and lines. Joined, the pieces give the text back."""
    return _PIECE.findall(text)


def values_in(text: str) -> set[str]:
    """Its numbers, versions and dates."""
    return {value.replace(",", "") for value in _VALUE.findall(text)}


@dataclass(frozen=True, slots=True)
class Gist:
    """What a statement asserts: its content words in order, and those that it negates."""

    words: tuple[str, ...]
    negated: frozenset[str]
    clause_ends: frozenset[int]

    def covers(self, other: "Gist") -> bool:
        """Whether this says all that the other says. Any swapped word makes a new statement."""
        theirs = set(other.words)
        return (
            len(theirs) > 0
            and theirs.issubset(self.words)
            and self.negated & theirs == other.negated
        )

    def repeats(self, other: "Gist") -> bool:
        short, long = sorted((self, other), key=lambda gist: len(gist.words))
        if not long.covers(short):
            return False
        size = len(short.words)
        if size > 1 and size in long.clause_ends and long.words[:size] == short.words:
            return True  # the same, with a reason added
        # "From A to B" and "from B to A" differ by one swap; a reworded sentence by a shift.
        order = [word for word in long.words if word in short.words]
        swapped = sum(ours != theirs for ours, theirs in zip(order, short.words, strict=True)) == 2
        return not swapped and size >= 0.6 * len(long.words)


@lru_cache(maxsize=4096)
def gist_of(text: str) -> Gist:
    words: dict[str, None] = {}
    negated, clause_ends = set(), set()
    negating = False
    for token in _TOKEN.findall(_spaced(re.sub("n['’]t\\b", "nt", text.lower()))):
        if token in _NEGATIONS:
            negating = True
        elif not token[0].isalnum() or token in ("but", "because", "since", "so"):
            negating = False
            clause_ends.add(len(words))
        elif token not in STOP_WORDS and token not in _EMPHASIS:
            word = stem(token)
            if negating and word not in words:
                negated.add(word)
            words[word] = None
    return Gist(tuple(words), frozenset(negated), frozenset(clause_ends))


def states(gist: Gist, statement: str, share: float = 0.5) -> bool:
    """Whether a text with this gist has at least this share of the statement's words."""
    words = set(gist_of(statement).words)
    return len(words.intersection(gist.words)) >= share * len(words)


def _camel_case_names(text: str) -> Iterator[str]:
    """The slow pattern starts only at a word that the quick one points to."""
    at = 0
    while capital := _CAMEL_CAPITAL.search(text, at):
        name = _CAMEL_CASE.search(text, max(at, text.rfind(" ", at, capital.start())))
        if name is None:
            return
        yield name[0]
        at = name.end()


def _spaced(text: str) -> str:
    if text.isascii():
        return text

    def pairs(match: re.Match[str]) -> str:
        run = match[0]
        return " " + " ".join(run[at : at + 2] for at in range(max(1, len(run) - 1))) + " "

    return _CJK_RUN.sub(pairs, text)
