"""What the person made of the assistant's proposal: took it, took another option, or neither."""

import re

from hook_plugin.learn.classifier import Judge
from hook_plugin.learn.markdown import reply_sentences
from hook_plugin.learn.stated import Sentence, reacts_with
from hook_plugin.records import CellType, Speaker, Statement
from hook_plugin.sources import wording
from hook_plugin.words import content_words, gist_of

_IS_PROPOSAL = 0.7
_CLOSING_SENTENCES = 12

_ASKING = re.compile(
    r"^(?:(?:do|would) you (?:want|like) (?:me )?to(?: help)?|want me to|(?:shall|should|can|may) "
    r"(?:i|we)|i(?:['’]d| would)? (?:suggest|recommend|propose)(?: that)?(?: we)?|how about(?: we)?"
    r"|my (?:recommendation|suggestion|proposal) is(?: to)?|ok(?:ay)? (?:if i|to))\s+",
    re.IGNORECASE,
)
_STANDING = re.compile(r"from now on|going forward|in (?:the )?future|\b(?:every|each|always)\b")
_PICKS = re.compile(
    r"\b(?:go(?:ing)? (?:with|for)|stick with|use|ll take|pick|choose|prefer) "
    r"(?!(?:it|that|this|so|your|what|as)\b)(?P<choice>(?:(?! and | then\b)[^,;!?])+)",
    re.IGNORECASE,
)
_OPTION_NUMBER = re.compile(r"(?:\boption |#|^)(\d)\W*(?:please\W*)?$|\boption (\d)\b", re.I)
_NUMBERED_ITEM = re.compile(r"^[#* ]{0,8}(?:Option )?(\d)[.):]\** +(.+)", re.MULTILINE)


def accepts(response: list[Sentence], judge: Judge) -> bool:
    return (
        reacts_with("accept", response[:1], judge)
        and not response[0].text.endswith("?")
        and not any(sentence.verdict.of("decline", "failing") > 0.5 for sentence in response)
    )


def settled(
    asked: str, reply: str, response: list[Sentence], agrees: bool, judge: Judge
) -> list[Statement]:
    """`asked` is the person's question, if any, that the assistant's `reply` answered."""
    if not response or response[0].text.endswith("?"):
        return []
    answer = wording.persons_words(response[0].text)
    if number := _OPTION_NUMBER.search(answer):
        declines = response[0].verdict["decline"] > 0.5 or gist_of(answer).negated
        return [] if declines else _numbered_option(reply, number[1] or number[2], judge)
    picks = _PICKS.search(answer)
    if not picks and not agrees:
        return []
    sentences = reply_sentences(reply)[-_CLOSING_SENTENCES:]
    odds = [judge.assistant(sentence)["proposal"] for sentence in sentences]
    if max(odds, default=0) < _IS_PROPOSAL:
        return []
    at = odds.index(max(odds))
    if picks and _names_another(picks["choice"], sentences[at]):
        was_weighed = content_words(picks["choice"]) & content_words(f"{asked} {reply}")
        text = f"{asked} → {answer}"
        keeps = asked and was_weighed and len(text) <= wording.MAX_CELL_CHARS
        return [Statement(text, CellType.DECISION, Speaker.USER, 0.75)] if keeps else []
    return _accepted(sentences[at], sentences[at - 1] if at else "") if agrees else []


def _names_another(choice: str, proposal: str) -> bool:
    """A proposal may name what it argues against, so only what it argues for counts."""
    proposed = gist_of(re.split(r" (?:over|because|since) ", proposal)[0])
    chosen = gist_of(choice)
    return not (set(chosen.words) - chosen.negated) & (set(proposed.words) - proposed.negated)


def _accepted(proposal: str, before: str) -> list[Statement]:
    if proposal.endswith("?") and " or " in proposal:
        return []  # a yes does not say which
    text = _ASKING.sub("", wording.assistants_words(proposal)).rstrip("?")
    text = text[:1].upper() + text[1:]
    # "Shall I switch to it?" needs the sentence that says what "it" is.
    if len(content_words(text)) < 5 and re.search(r"\b(?:it|that|this|them)\b", text):
        text = wording.joined(wording.assistants_words(before), text)
    if not wording.reads_alone(text):
        return []
    kind = CellType.PREFERENCE if _STANDING.search(text) else CellType.DECISION
    return [Statement(wording.joined(text), kind, Speaker.AGREED, 0.75)]


def _numbered_option(reply: str, number: str, judge: Judge) -> list[Statement]:
    """The option's first sentence, unless the options were only things to do next."""
    items = [text for found, text in _NUMBERED_ITEM.findall(reply) if found == number]
    sentences = reply_sentences(items[0]) if len(items) == 1 else []
    if not sentences or judge.assistant(sentences[0]).of("remedy", "proposal", "explain") < 0.5:
        return []
    text = wording.joined(wording.assistants_words(sentences[0]))
    usable = wording.reads_alone(text) and len(content_words(text)) >= 4
    return [Statement(text, CellType.DECISION, Speaker.AGREED, 0.7)] if usable else []
