"""The labelled pairs in `pairs/`, and many more that follow from them.

A file has groups with a blank line between them: an earlier statement, and then later ones as a
label, a kind and a sentence, with tabs between. A small model needs more pairs than that to learn
that a qualifier or another subject matters and that an aside does not.
"""

import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hook_plugin.learn.alignment import aligned, shares_a_subject
from hook_plugin.words import content_words, wordset

FOLDER = Path(__file__).with_name("pairs")

_SCOPE_LIST = """
    in staging, in production, in the test environment, on Windows, on macOS, on Android, in CI,
    on my machine, for enterprise customers, for trial accounts, for admins, for guests,
    for internal users, on weekends, in the EU region, in Japan, in the legacy module,
    in the admin area, in the docs folder, in debug builds, for bulk imports, in offline mode,
    for the reporting job, on release branches, during the holidays, for archived projects,
    for partners, on the free plan, in generated files, for large files, on the demo box,
    for the old API, in the mobile app, for vendored code, on the backup server, to the tax office,
    for premium members, from the partner portal, to external domains, over 10 GB
"""
_SCOPES = [scope.strip() for scope in _SCOPE_LIST.split(",")]
_MODIFIERS = sorted(
    wordset("""
        staging production internal external public private legacy mobile desktop admin guest bulk
        draft archived nightly premium trial test local remote outgoing incoming urgent large
        European partner
    """)
)
_ADDITIONS = [
    "{} too",
    "{} as well",
    "{}, alongside the existing one",
    "{}, in addition",
    "additionally, {}",
    "{}, on top of what we had",
]
_CHANGES = [
    "{}",
    "{}",
    "{} now",
    "From now on {}",
    "Update: {}",
    "{} these days",
    "{} as of today",
    "Correction: {}",
]
_ONCE_CHANGED = ["{} now", "now {}", "From now on {}", "We decided that {}", "{} these days"]
_ASIDE = re.compile(r"(?:,| because| since) [a-z][^,]{12,}$")
_NUMBER = re.compile(r"(?<![\w.])\d+(?![\w])")


class Pair(NamedTuple):
    label: str
    earlier: str
    later: str
    kind: str = ""


def load(file: Path, augment: bool) -> list[Pair]:
    groups = []
    for block in file.read_text(encoding="utf-8").strip().split("\n\n"):
        earlier, *lines = block.strip().split("\n")
        fields = (line.split("\t") for line in lines)
        groups.append([Pair(label, earlier, later, kind) for label, kind, later in fields])
    pairs = [pair for group in groups for pair in group]
    if augment:
        maker = _Maker(pairs)
        pairs = [pair for pair in pairs if not _needs_knowledge(pair)]
        pairs += [maker.roughened(each) for group in groups for each in maker.made_from(group)]
    pairs += _strangers(groups)
    return [pair for pair in pairs if shares_a_subject(aligned(pair.earlier, pair.later)[0])]


def _needs_knowledge(pair: Pair) -> bool:
    """Words alone cannot show such a change, and to train on it would teach guessing."""
    telling = [token for token in aligned(pair.earlier, pair.later)[0] if token.kind != "glue"]
    shared = [token for token in telling if token.is_shared]
    names_it = any(token.kind == "name" for token in shared)
    return pair.label != "keeps" and len(shared) < 2 and len(telling) > 3 and not names_it


def _strangers(groups: list[list[Pair]]) -> Iterator[Pair]:
    """In a real store, most statements that share words are about different things."""
    for group in groups:
        words = content_words(group[0].earlier)
        rest = [each for each in groups if each is not group]
        laters = [pair.later for each in rest for pair in each]
        for others in (laters, [each[0].earlier for each in rest]):
            others.sort(key=lambda other: len(words & content_words(other)))
            for later in random.sample(others[-4:], 2 if others is laters else 1):
                yield Pair("keeps", group[0].earlier, later, "stranger")


class _Maker:
    def __init__(self, pairs: list[Pair]) -> None:
        asides = (_ASIDE.search(pair.later) for pair in pairs if pair.label == "replaces")
        self._asides = [
            found[0].rstrip(".") for found in asides if found and _is_a_reason(found[0])
        ]
        self._subjects = [subject for pair in pairs if (subject := _subject(pair.earlier))]

    def made_from(self, group: list[Pair]) -> Iterator[Pair]:
        earlier = group[0].earlier
        changes = [
            pair for pair in group if pair.label == "replaces" and not _needs_knowledge(pair)
        ]
        others = [pair for pair in group if pair.kind in ("detail", "other_scope", "other_subject")]
        details = [pair for pair in others if pair.kind == "detail"]
        if any(pair.label == "finishes" for pair in group):
            for pair in group:
                yield pair
                yield from self._with_another_subject(pair)
            return
        for pair in changes:
            yield from self._with_another_subject(pair)
            if pair.kind == "value" and (chained := _with_another_number(pair.later)):
                yield chained._replace(later=earlier) if _NUMBER.search(earlier) else chained
            if pair.kind != "rename":
                yield from self._narrowed(pair)
            if pair.kind == "implicit":
                yield Pair("replaces", pair.later, earlier)
                yield from (each._replace(earlier=pair.later) for each in details)
                yield Pair(
                    "keeps", earlier, random.choice(_ADDITIONS).format(pair.later.rstrip("."))
                )
            if others:
                yield Pair("keeps", random.choice(others).later, pair.later)
            yield from (
                pair._replace(earlier=each.later) for each in group if each.kind == "restated"
            )
        if others:
            yield Pair("keeps", random.choice(others).later, earlier)
        if random.random() < 0.3:
            again = random.choice(_CHANGES).format(earlier.rstrip("."))
            yield Pair("keeps", earlier, again)
        if copy := _with_another_number(earlier):
            yield copy
            yield from _numbered(copy)
            yield from random.choice([self._with_another_subject, self._narrowed])(copy)

    def roughened(self, pair: Pair) -> Pair:
        sides = []
        for text in (pair.earlier, pair.later):
            if self._asides and "," not in text and random.random() < 0.2:
                text = text.rstrip(".") + random.choice(self._asides)
            sides.append(text.lower() if random.random() < 0.1 else text)
        if random.random() < 0.12:  # the earlier one was a change once, too
            sides[0] = random.choice(_ONCE_CHANGED).format(sides[0].rstrip("."))
        return pair._replace(earlier=sides[0], later=sides[1])

    def _with_another_subject(self, pair: Pair) -> Iterator[Pair]:
        subject = _subject(pair.earlier)
        if subject and all(re.search(rf"\b{word}\b", pair.later, re.I) for word in subject):
            swapped, other = pair.later, random.choice(self._subjects)
            # All of it, or only its first word: a sibling of the same sort.
            for word, new in zip(subject[: random.choice([1, 3])], [*other, "", ""], strict=False):
                swapped = re.sub(rf"\b{word}\b", new, swapped, flags=re.I)
            if other[0] not in subject:
                yield Pair("keeps", pair.earlier, swapped)

    def _narrowed(self, pair: Pair) -> Iterator[Pair]:
        """One scope for both changes nothing. Another scope, or an exception, does."""
        subject = _subject(pair.earlier)
        can_modify = subject and re.search(rf"\b{subject[0]}\b", pair.later, re.I)
        options = _MODIFIERS if can_modify and random.random() < 0.3 else _SCOPES
        ours, theirs = random.sample(options, 2)
        old, same, other = (
            _in_scope(text, scope, subject)
            for text, scope in ((pair.earlier, ours), (pair.later, ours), (pair.later, theirs))
        )
        yield Pair("keeps", old if random.random() < 0.35 else pair.earlier, other)
        if random.random() < 0.6:
            yield Pair("replaces", old, same)


def _numbered(pair: Pair) -> Iterator[Pair]:
    """Two of a series, such as workers 3 and 4, are two subjects."""
    if (subject := _subject(pair.earlier)) and random.random() < 0.5:
        prefix = random.choice(["", "", "no. ", "r", "node-"])
        texts = (
            re.sub(rf"\b{subject[-1]}\b", rf"\g<0> {prefix}{number}", text, count=1, flags=re.I)
            for text, number in zip(pair[1:3], random.sample(range(1, 40), 2), strict=True)
        )
        yield Pair("keeps", *texts)


def _is_a_reason(aside: str) -> bool:
    return bool(
        re.match(r" because| since|, (?:it|they|the \w+|we) (?:was|were|kept|got|had|asked)", aside)
    )


def _subject(text: str) -> list[str]:
    """The first noun phrase, if it opens the statement and is of plain words."""
    tokens = aligned(text, "")[0]
    phrase = [at for at, token in enumerate(tokens) if token.phrase == 0][:3]
    words = [tokens[at] for at in phrase]
    is_plain = all(token.kind == "word" and token.text.isalpha() for token in words)
    opens = phrase and (phrase[0] == 0 or (phrase[0] == 1 and tokens[0].kind == "glue"))
    return [token.word for token in words] if opens and is_plain else []


def _in_scope(text: str, scope: str, subject: list[str]) -> str:
    if " " not in scope:
        return re.sub(rf"\b{subject[0]}\b", f"{scope} {subject[0]}", text, count=1, flags=re.I)
    place = random.choice(["start", "subject", "subject", "end"])
    whole = re.search(rf"\b{' '.join(subject)}\b", text, re.I) if subject else None
    if place == "subject" and whole:
        return f"{text[: whole.end()]} {scope}{text[whole.end() :]}"
    if place == "start":
        return f"{scope}{random.choice([',', ''])} {text[0].lower()}{text[1:]}"
    clause, comma, rest = text.rstrip(".").partition(",")
    return f"{clause} {scope}{comma}{rest}"


def _with_another_number(earlier: str) -> Pair | None:
    if not (numbers := list(_NUMBER.finditer(earlier))):
        return None
    old = random.choice(numbers)
    new = random.choice(
        [int(old[0]) + random.randint(1, 9), int(old[0]) * random.randint(2, 5) + 5]
    )
    later = f"{earlier[: old.start()]}{new}{earlier[old.end() :]}".rstrip(".")
    return Pair("replaces", earlier, random.choice(_CHANGES).format(later))
