"""The assistant's words that the person agreed to: proposals, offered options and plans."""

import re

from hook_plugin.learn import wording
from hook_plugin.learn.classifier import Judge
from hook_plugin.learn.prose import markdown_blocks, reply_sentences, sentences_of
from hook_plugin.learn.stated import LASTING, Sentence, reacts_with
from hook_plugin.records import CellType, Speaker, Statement
from hook_plugin.words import content_words

_IS_PROPOSAL = 0.7
_CLOSING_SENTENCES = 12
_PLAN_SENTENCES = 40

_ASKING = re.compile(
    r"^(?:(?:do|would) you (?:want|like) (?:me )?to(?: help)?|want me to|(?:shall|should|can|may) "
    r"(?:i|we)|i(?:['’]d| would)? (?:suggest|recommend|propose)(?: that)?(?: we)?|how about(?: we)?"
    r"|my (?:recommendation|suggestion|proposal) is(?: to)?|ok(?:ay)? (?:if i|to))\s+",
    re.IGNORECASE,
)
_STANDING = re.compile(r"from now on|going forward|in (?:the )?future|\b(?:every|each|always)\b")
_ABOUT_THE_WORK = re.compile(r"\b(?:i|me|next|now|first|proceed|continue|ready|to do)\b", re.I)
_OPTION_LABEL = re.compile(r"^Option \w{1,2}[:.)-]\s*|\s*\(Recommended\)", re.IGNORECASE)
_PLAN_LABEL = re.compile(r"^(?:\w+ )?plan(?::|\s-|\s(?:to|for))\s+", re.IGNORECASE)
_GIST_HEADING = re.compile(r"solution|overview|approach|summary|decision|design|goal", re.I)


def accepts(response: list[Sentence], judge: Judge) -> bool:
    return (
        reacts_with("accept", response[:1], judge)
        and not response[0].text.endswith("?")
        and not any(sentence.verdict.of("decline", "failing") > 0.5 for sentence in response)
    )


def accepted_proposal(reply: str, response: list[Sentence], judge: Judge) -> list[Statement]:
    """What the assistant's last message proposed for the long term, if the person said yes."""
    if not accepts(response, judge):
        return []
    sentences = reply_sentences(reply)[-_CLOSING_SENTENCES:]
    odds = [judge.assistant(sentence)["proposal"] for sentence in sentences]
    if max(odds, default=0) < _IS_PROPOSAL:
        return []
    at = odds.index(max(odds))
    proposal = sentences[at]
    if proposal.endswith("?") and " or " in proposal:
        return []  # a yes does not say which
    text = _as_statement(proposal)
    before = wording.assistants_words(sentences[at - 1]) if at else ""
    # "Shall I switch to it?" needs the sentence that says what "it" is.
    if len(content_words(text)) < 5 and re.search(r"\b(?:it|that|this|them)\b", text):
        text = wording.joined(before, text)
    if not wording.reads_alone(text):
        return []
    kind = CellType.PREFERENCE if _STANDING.search(text) else CellType.DECISION
    return [Statement(wording.joined(text), kind, Speaker.AGREED, 0.75)]


def chosen_option(exchange: str, judge: Judge) -> list[Statement]:
    """A question with its answer, unless it was only about what to do next."""
    question, _, answer = exchange.partition("\n")
    answer = " ".join(_OPTION_LABEL.sub("", answer).split())
    next_step = _ABOUT_THE_WORK.search(question) and judge.assistant(question)["offer"] > 0.9
    if not answer or (next_step and judge.person(answer).of(*LASTING) < 0.5):
        return []
    text = wording.shortened(f"{question} → {answer}", wording.MAX_CELL_CHARS)
    return [Statement(text, CellType.DECISION, Speaker.AGREED, 0.7)]


def approved_plan(plan: str, judge: Judge) -> list[Statement]:
    """The plan's title with the sentence that says how. A mere list of steps gives nothing."""
    title = heading = ""
    candidates: list[tuple[float, str]] = []
    for kind, text in markdown_blocks(plan):
        if kind == "heading":
            title, heading = title or _PLAN_LABEL.sub("", text), text
            continue
        leads = not candidates and kind == "paragraph"
        for sentence in sentences_of(text)[: _PLAN_SENTENCES - len(candidates)]:
            is_gist = leads or bool(_GIST_HEADING.search(heading) or _GIST_HEADING.match(text))
            verdict = judge.assistant(sentence)
            # A plan's key sentence often sounds like routine or like mere description.
            odds = verdict.of("remedy", "proposal") + verdict.of("routine", "explain") / 2
            words = wording.assistants_words(sentence)
            # A list item is one point among many, unless it speaks of the title's matter.
            on_topic = is_gist and bool(content_words(words) & content_words(title))
            usable = wording.reads_alone(words) and len(content_words(words)) >= 4
            usable &= not sentence.endswith("?") and (on_topic or kind == "paragraph")
            candidates.append((usable * (odds + 0.4 * is_gist), words))
            leads = False
    score, how = max(candidates, default=(0.0, ""))
    if score < 0.7:
        return []
    text = wording.joined(title, how) if len(title) < 100 else wording.joined(how)
    return [Statement(text, CellType.DECISION, Speaker.AGREED, 0.7)]


def _as_statement(proposal: str) -> str:
    text = _ASKING.sub("", wording.assistants_words(proposal)).rstrip("?")
    return text[:1].upper() + text[1:]
