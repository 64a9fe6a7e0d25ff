"""Just enough English to find a sentence's noun phrases."""

import re
from collections.abc import Sequence
from itertools import groupby

from hook_plugin.words import STOP_WORDS, stem, wordset

_PIECE = re.compile(r"[@#~./$-]{0,2}\w+(?:[-./_:'’@]\w+)*[+#%]*|[,;:.?!()—→]")
_FUNCTION_WORDS = STOP_WORDS | wordset("""
    above across against along already always among anymore anything around away back behind below
    between cannot down during either else etc even ever everything everywhere first further inside
    instead later less like longer many may might more most much must never new next no not nothing
    now off often old once other otherwise outside over own per rather really same shall something
    still through together under unless until upon via well whenever whether within without yet
    two three four five six ten project repo codebase fix remember
""")
# English has few verbs that come up all the time, and no ending marks them.
_VERBS = frozenset(
    stem(verb)
    for verb in wordset("""
        add allow avoid become belong break bring call cause choose come contain create decide
        delete depend drop ensure expect expire fail find follow give go goes handle happen hold
        include keep know leave listen live look make mean move need prefer put read remove rename
        replace require return run say see seem send set sit start stay stick stop switch take
        talk tell think try turn use uses using used want work write built done given gone got kept
        known made ran said sent shown taken went written pay show own rotate cost last ship apply
        accept receive generate happen appear exist
    """)
)
ARTICLES = wordset("a an the our")
_MAKES_A_VERB_NEXT = wordset("""
    to we i you they it must should can cannot will would always never please be is are was were
    been get gets got not dont cant doesnt wont lets that which
""")


def pieces_of(text: str) -> list[str]:
    """Words, names and numbers whole, and the punctuation between clauses."""
    return _PIECE.findall(text)


def plain(piece: str) -> str:
    return piece.lower().replace("'", "").replace("’", "")


def noun_runs(pieces: Sequence[str]) -> list[list[int]]:
    """The places of each run of words between function words, verbs, numbers and punctuation."""
    words = ["", *map(plain, pieces), ""]
    nouns = [False]
    for at, piece in enumerate(pieces):
        before, word, after = words[at : at + 3]
        is_participle = word.endswith("ed") and not word.endswith("eed")
        is_verb = (
            (stem(word) in _VERBS and before not in ARTICLES and not (is_participle and at == 0))
            or (before in _MAKES_A_VERB_NEXT and piece.isalpha() and piece.islower())
            or (is_participle and nouns[-1])
            or (after in (*ARTICLES, "out", "up", "us") and piece.isalpha())
        )
        is_filler = word in _FUNCTION_WORDS or word.endswith("ly") or re.search("['’][^s]", piece)
        nouns.append(not is_verb and not is_filler and piece.lstrip("@#~./_-")[:1].isalpha())
    runs = groupby(range(len(pieces)), key=lambda at: nouns[at + 1])
    return [list(run) for is_noun, run in runs if is_noun]
