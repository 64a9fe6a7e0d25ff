"""What the person agreed to through the client's dialogs: offered options and plans."""

import re

from hook_plugin.learn.classifier import Judge
from hook_plugin.learn.markdown import markdown_blocks
from hook_plugin.learn.stated import LASTING
from hook_plugin.records import CellType, Speaker, Statement
from hook_plugin.sources import wording
from hook_plugin.sources.prose import sentences_of
from hook_plugin.words import content_words

_PLAN_SENTENCES = 40

_ABOUT_THE_WORK = re.compile(r"\b(?:i|me|next|now|first|proceed|continue|ready|to do)\b", re.I)
_OPTION_LABEL = re.compile(r"^Option \w{1,2}[:.)-]\s*|\s?\(Recommended\)", re.IGNORECASE)
_PLAN_LABEL = re.compile(r"^(?:\w+ )?plan(?::|\s-|\s(?:to|for))\s+", re.IGNORECASE)
_GIST_HEADING = re.compile(r"solution|overview|approach|summary|decision|design|goal", re.I)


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
