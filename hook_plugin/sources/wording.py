"""Trim a sentence of the conversation around it, so that it reads alone."""

import re

from hook_plugin.sources.markup import EMOJI
from hook_plugin.words import content_words

MAX_CELL_CHARS = 360
# For one that a person words on purpose.
MAX_GIVEN_CHARS = 1000

_DECORATION = re.compile(rf"{EMOJI}|\s:-?[()/]+$")
_BREAK = r"(?:\s*[,:!.—–]|\s+-)\s*"
_PERSON_LEAD_IN = re.compile(
    rf"(?:(?:no|nope|yes|yeah|yep|well|right|hmm+|wait|note|reminder|important|heads.up"
    rf"|(?:that['’]?s )?wrong|again|one more thing|for the record|for future reference){_BREAK}"
    r"|(?:oh|ah|ok|okay|so|and|but|also|btw|fyi|actually|anyway|by the way|please|pls)\b[,:]?\s+"
    r"|(?:remember|note|keep in mind|bear in mind)(?: that|[:,])\s+)+",
    re.IGNORECASE,
)
_ASSISTANT_LEAD_IN = re.compile(
    rf"(?:(?:ah|aha|actually|wait|ok|perfect|great|good|excellent|interesting|done|exactly|yes"
    rf"|(?:good|great) \w+|you['’]re (?:\w+ )?right|found it"
    rf"|(?:found )?(?:the )?root cause(?: \w+)?"
    rf"|(?:now )?i (?:can )?see(?: (?:the|what['’]s) \w+)?(?: now)?"
    rf"|(?:i )?found the \w+(?: \w+)?|the (?:fix|solution|issue|problem)|fix|solution){_BREAK}"
    r"|(?:the|another) (?:\w+ )?(?:issue|problem|cause|insight|reason|fix|solution)(?: here)? "
    r"(?:is|was)(?: that| to|:)\s+"
    r"|(?:but|so|and|now|however|also)\b,?\s+|i (?:can )?see that\s+|it turns out(?: that)?\s+"
    r"|(?:let me|let['’]s|i['’]ll|i will|(?:i|we) (?:\w+ )?need to|we can|we should)\s+"
    r"(?:also |now )?|i['’]ve\s+(?:also |successfully )?)+",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(
    r"(?:it|its|it['’]s|they|their|them|these|those|that['’]?s?|both|otherwise|because|which"
    r"|this(?! (?:repo|project|codebase|app|service|library|package|tool|team|machine|laptop))"
    r"|the (?:same|former|latter))\b",
    re.IGNORECASE,
)
_POLITE_OPENING = re.compile(
    r"(?:(?:hey|hi|hello)(?: claude)?\b[,!]?\s*|please\s+|help(?: me)?(?: to| with)?\s+"
    r"|(?:can|could|would|will) you\s+|i(?:['’]d| would) like (?:you to|your help with)\s+)+",
    re.IGNORECASE,
)
# True only of the moment: a line number, a hunch, or "this" for something on the screen.
_OF_THE_MOMENT = re.compile(
    r"\blines? \d|\bthis (?:is|was|one)\b|\b(?:for now|right now|this time|just now)\b"
    r"|\bi (?:don['’]?t )?(?:think|guess)\b|\b(?:is|are) still \w+ing\b"
    r"|\w (?:these|those)\b(?! days| that| who|.*:)"
    r"|\b(?:do|does|doing|keep|use|make|handle|fix|like) (?:it|this|that)[.!]?$",
    re.IGNORECASE,
)
_LINE_NOTE = re.compile(r"(?<!\s)\s*+\((?:see )?lines? [\d\s,–-]+\)", re.IGNORECASE)


def undecorated(sentence: str) -> str:
    return _DECORATION.sub("", sentence).strip()


def persons_words(sentence: str) -> str:
    return _trimmed(sentence, _PERSON_LEAD_IN)


def what_was_asked(sentence: str) -> str:
    text = persons_words(sentence)
    asked = _trimmed(text, _POLITE_OPENING)
    return text if asked in (text, "") else asked.rstrip("?")


def assistants_words(sentence: str) -> str:
    text = _trimmed(_LINE_NOTE.sub("", sentence), _ASSISTANT_LEAD_IN)
    first_word = text.partition(" ")[0]
    # A name such as `tarfile` keeps its spelling, unless trimming is what put it first.
    recapitalise = first_word.isalpha() and first_word.islower() and not sentence.startswith(text)
    return text[0].upper() + text[1:] if recapitalise else text


def points_back(sentence: str) -> bool:
    """Whether it opens with a word that stands for something said before."""
    return _POINTS_BACK.match(sentence) is not None


def trails_off(sentence: str) -> bool:
    """Whether it ends on such a word."""
    return re.search(r"\b(?:it|this|that|these|those|them)\W*$", sentence) is not None


def is_of_the_moment(sentence: str) -> bool:
    return _OF_THE_MOMENT.search(sentence) is not None


def reads_alone(sentence: str) -> bool:
    return (
        len(sentence) <= MAX_CELL_CHARS
        and len(content_words(sentence)) >= 2
        and not points_back(sentence)
        and "…" not in sentence
    )


def joined(*sentences: str) -> str:
    """The sentences that fit in a cell, each with its full stop."""
    text = ""
    for sentence in filter(None, sentences):
        ended = sentence if sentence.endswith((".", "!", "?", "。", "！", "？")) else f"{sentence}."
        if not text or len(text) + len(ended) < MAX_CELL_CHARS:
            text = f"{text} {ended}".lstrip()
    return text


def shortened(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    cut = text[: limit - 1]
    return (cut.rpartition(" ")[0] or cut).rstrip(",;:") + "…"


def _trimmed(sentence: str, lead_in: re.Pattern[str]) -> str:
    text = undecorated(sentence)
    if match := lead_in.match(text):
        text = text[match.end() :]
    return text.strip().rstrip(",;:-—– ")
