"""The quick ways through scrubbing, splitting and embedding give just what the plain ways give."""

import random
import re
import string
import sys
from functools import cache
from re import _compiler, _parser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hook_plugin import words
from hook_plugin.providers.embedder import DEFAULT_MODEL, Model
from hook_plugin.sources import scrub, secrets
from hook_plugin.sources.sieve import Clue, Sieve

RULES = secrets.hookmem_scrub_rules()
CHARACTERS = string.printable[:97] + string.digits * 3 + "İıſKé密٣"


@cache
def members(operation, value):
    one = _parser.SubPattern(_parser.State(), [(operation, value)])
    return _compiler.compile(one).findall(CHARACTERS)


def spelled(tree, chance, any_case):
    """A text that takes a random way through a parsed pattern, heedless of its lookarounds."""
    text = ""
    for operation, value in tree:
        name = str(operation)
        if name == "LITERAL":
            flags = re.IGNORECASE if any_case else 0
            alike = re.findall(re.escape(chr(value)), CHARACTERS, flags)
            text += chance.choice(alike)
        elif name in ("IN", "ANY", "NOT_LITERAL"):
            text += chance.choice(members(operation, tuple(value) if name == "IN" else value))
        elif name == "BRANCH":
            text += spelled(chance.choice(value[1]), chance, any_case)
        elif name == "SUBPATTERN":
            text += spelled(value[3], chance, any_case and not value[2] & re.IGNORECASE)
        elif name == "ATOMIC_GROUP":
            text += spelled(value, chance, any_case)
        elif name.endswith("REPEAT"):
            least, most, inner = value
            times = chance.choice([least, least + 1, least + 5, most if most <= 40 else least])
            text += "".join(spelled(inner, chance, any_case) for _ in range(min(times, most)))
        elif name == "GROUPREF":
            text += chance.choice("\"'`")
    return text


def samples(pattern, count):
    chance, tree = random.Random(0), _parser.parse(pattern.pattern)
    for _ in range(count):
        before, after = chance.choices(["", " ", "\n", "İß 密\n", "a_", "x "], k=2)
        yield before + spelled(tree, chance, pattern.flags & re.IGNORECASE) + after


def by_every_rule(text):
    text = scrub._without_private(scrub._UNPRINTABLE.sub("", re.sub("\r\n?", "\n", text)))
    for rule in RULES:
        text = rule.sub(scrub._redact, text)
    return text


@pytest.mark.parametrize("number", range(len(RULES)))
def test_the_sieve_finds_exactly_the_rules_that_match(number):
    sieve, matched = Sieve(secrets.clues()), 0
    for text in samples(RULES[number], 300):
        matching = {rule for rule in RULES if rule.search(text)}
        assert sieve.matching(text) == matching, text
        matched += RULES[number] in matching

    assert matched > 20


@pytest.mark.parametrize("token", secrets._PREFIXED)
def test_the_sieve_knows_every_prefix(token):
    texts = list(samples(re.compile(token), 100))

    assert list(map(scrub.scrub, texts)) == list(map(by_every_rule, texts)) != texts


def test_secrets_that_run_into_each_other_go_as_by_every_rule():
    chance = random.Random(0)
    pieces = [text for rule in RULES for text in samples(rule, 20)]
    for _ in range(2000):
        chosen = chance.choices([*pieces, *["\r", "\x1b[0m", "\xa0", "\ud83d"] * 20], k=4)
        text = "".join(each[: chance.choice([None, None, 12])] for each in chosen)
        assert scrub.scrub(text) == by_every_rule(text), text


def test_a_clue_is_found_in_every_spelling_that_ignores_case():
    everything = "".join(map(chr, range(sys.maxunicode + 1)))
    for letter in string.ascii_lowercase:
        pattern = re.compile(letter, re.IGNORECASE)
        sieve = Sieve({pattern: Clue((letter,))})
        assert all(map(sieve.matching, pattern.findall(everything)))


@settings(max_examples=500)
@given(st.lists(st.sampled_from([*"aAbB1_ .\né密", "x" * 59, "HTTPServer"])).map("".join))
def test_every_camel_case_name_is_found(text):
    assert list(words._camel_case_names(text)) == words._CAMEL_CASE.findall(text)


def test_a_vector_is_the_same_whatever_is_embedded_beside_it(model_folder):
    embedder = Model(DEFAULT_MODEL, model_folder).load()
    texts = [f"{'The walrus sleeps. ' * (number % 7)}Day {number}." for number in range(20)]

    assert list(embedder.with_threads(3).embed_all(texts)) == list(map(embedder.embed, texts))
