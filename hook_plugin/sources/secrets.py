"""The built-in scrub rules.

They go by a known prefix or by what stands before the value. Entropy alone is never enough,
because commit hashes, uuids and long identifiers must survive.
"""

import re
from functools import cache

from hook_plugin.plugins import hookimpl
from hook_plugin.sources.sieve import Clue

_PREFIXED = (
    r"sk-(?:ant|proj|svcacct|admin|or|live|test)-[\w-]{16,}",
    r"sk-(?=[\w-]{0,40}(?:[A-Z]|\d[a-z]*\d))[\w-]{20,}",
    r"[sr]k_(?:live|test)_\w{10,}",
    r"whsec_[\w+/=]{16,}",
    r"gh[pousr]_[A-Za-z0-9]{20,}",
    r"github_pat_\w{20,}",
    r"gl(?:pat|dt|rt|ptt)-[\w.-]{19,}\w",
    r"(?:xox[abeoprs]|xapp)-[\w-]{10,}",
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b",
    r"AIza[\w-]{30,}",
    r"ya29\.[\w.-]{20,}",
    r"GOCSPX-[\w-]{20,}",
    r"(?:hf|npm|gsk|r8|sbp|shpat|shpss|lin_api|ntn|dop_v1|dckr_pat)_[A-Za-z0-9]{27,}",
    r"(?:xai|pplx|tvly)-[A-Za-z0-9]{30,}",
    r"pypi-AgE[\w-]{20,}",
    r"hv[sb]\.[\w-]{24,}",
    r"dapi[0-9a-f]{32}\b",
    r"SG\.[\w-]{16,}\.[\w-]{16,}",
    r"AGE-SECRET-KEY-1[A-Z0-9]{40,}",
    r"\d{8,10}:AA[\w-]{32,}",
    r"eyJ(?>(?!-eyJ)[\w-]){8,}+\.[\w-]{8,}+\.[\w-]*",
)
_PREFIX_CLUE = Clue(
    (
        *("sk-", "sk_", "rk_", "whsec_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
        *("glpat-", "gldt-", "glrt-", "glptt-", "xox", "xapp-", "AKIA", "ASIA", "ABIA", "ACCA"),
        *("AIza", "ya29.", "GOCSPX-", "hf_", "npm_", "gsk_", "r8_", "sbp_", "shpat_", "shpss_"),
        *("lin_api_", "ntn_", "dop_v1_", "dckr_pat_", "xai-", "pplx-", "tvly-", "pypi-", "hvs."),
        *("hvb.", "dapi", "SG.", "AGE-SECRET-", ":AA", "eyJ"),
    ),
    lead=10,
)

_PASSWORD = r"pass(?:word|wd|phrase)|(?<![a-z])pwd|(?<=_)pass|\b(?:pass|pw)(?=: ?\S{0,200}\d)"
_KINDS_OF_KEY = "api|access|account|private|secret|signing|encryption|master|license|auth|app"
_KEY = rf"secret|token|credentials?|(?:{_KINDS_OF_KEY})[ _-]?key(?:_base)?"
_ASSIGN = r"""\\?["'`*]{0,3}\]?[ \t]{0,20}(?:=>|:=|[:=])[ \t*]{0,20}"""
# Code that fetches a secret, a type, or a stand-in for the value.
_REFERENCE = (
    r"(?![<{\[(%=]|\$(?:[{(]|\w++(?![$!@#%^&*]))|\*\*\*|"
    r"(?:str|string|int|bool|boolean|true|false|none|null|nil|undefined|"
    r"required|optional|await|new)\b(?!-)|[a-z_]\w{0,40}(?:\.\w{1,40}){0,5}[(\[]|"
    r"(?:os|process|env|self|this|config|settings|secrets|req|request|args|var)\.)"
)
_BARE = r"""[^\s"'`]"""
_VALUE_END = r"""[^\s"'`,;.)\]}]"""
_HAS_DIGIT = rf"(?={_BARE}{{0,80}}\d)"
_NOT_A_WORD = rf"(?={_BARE}{{0,80}}(?:\d|[!@#$%^&*+]{_BARE}|(?-i:[a-z][A-Z])))"
_HAS_DIGIT_OR_SIGN = rf"(?={_BARE}{{0,80}}(?:\d|[!@#$%^&*+]{_BARE}))"
# Ordinary words in talk about passwords that happen to hold a digit.
_NOT_A_TERM = r"(?!(?:base|sha-?|md|utf-?|argon|pbkdf|aes-?|rot|oauth|v)\d{1,3}(?:id)?\b)"
_OF_SOMETHING = r"(?: (?:for|of|on|to)(?: \S{1,30}){1,4}?)?"
_QUOTE = r"""\\?(?P<quote>["'`])"""

_PASSWORD_CLUE = Clue(("pass", "pw"))
_KEY_CLUE = Clue(
    (
        *("secret", "token", "credential"),
        *(kind + gap + "key" for kind in _KINDS_OF_KEY.split("|") for gap in ("", " ", "_", "-")),
    )
)
_PASSWORD_OR_KEY_CLUE = Clue(_PASSWORD_CLUE.words + _KEY_CLUE.words)

# A rule is tried only where its clue is found, so a change to one needs a look at the other.
_RULES = (
    (
        Clue(("-----begin ",)),
        r"(?s)-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:(?!-----BEGIN ).){0,20000}?-----END [A-Z0-9 ]{1,50}-----"
        r"|(?:(?:\s|\\n)+[\w+/=]{16,})*)",
    ),
    (
        _PREFIX_CLUE,
        rf"(?<![A-Za-z0-9_])(?:{'|'.join(_PREFIXED)})",
    ),
    (
        Clue(("hooks.slack",)),
        r"hooks\.slack\.com/(?:services|workflows)/(?P<secret>[\w/]{16,})",
    ),
    (
        Clue(("discord",)),
        r"discord(?:app)?\.com/api/webhooks/(?P<secret>[\w/-]{16,})",
    ),
    (
        Clue(("://",)),
        r"://[^\s/:@]{0,100}:(?![$<{\[]|\d{1,5}[/?])(?P<secret>[^\s/]{1,200}(?:/[^\s/@]{1,80}){0,3})@",
    ),
    (
        Clue(("://",)),
        r"://(?P<secret>[A-Za-z0-9_-]{24,200})@",
    ),
    (
        Clue(("sig=", "signature=", "key="), lead=7),
        r"(?i)[?&](?:sig|signature|x-amz-signature|key)=(?P<secret>[\w%+/=-]{16,})",
    ),
    (
        Clue(("authorization",)),
        rf"(?i)authorization{_ASSIGN}[\"']?(?:bearer|basic|token) +(?P<secret>[\w.~+/=-]{{8,}})",
    ),
    (
        Clue(("bearer ",)),
        rf"(?i)\bbearer +{_HAS_DIGIT}(?P<secret>[\w.~+/=-]{{16,}})",
    ),
    (
        Clue(("cookie:",)),
        r"(?i)\bcookie: *(?P<secret>[\w.-]{1,80}=[^\n\"']{8,})",
    ),
    (
        Clue(("curl",)),
        r"\bcurl\b[^\n]{0,200}? (?:-u|--user) +[\"']?[^\s:]{1,80}:(?!\$)(?P<secret>[^\s\"']+)",
    ),
    (
        Clue(("mysql",)),
        r"\bmysql\w{0,8}\b[^\n]{0,200}? -p(?!\$)(?P<secret>\S{3,})",
    ),
    (
        _PASSWORD_CLUE,
        rf"(?i)(?:{_PASSWORD}){_ASSIGN}{_QUOTE}{_REFERENCE}(?P<secret>[^\n]{{1,200}}?)(?P=quote)",
    ),
    (
        _KEY_CLUE,
        rf"(?i)(?:{_KEY}){_ASSIGN}{_QUOTE}{_REFERENCE}(?P<secret>{_BARE}{{8,}}+)",
    ),
    # As in an environment file or a connection string, where even a plain word is a value.
    (
        _PASSWORD_OR_KEY_CLUE,
        rf"(?i)(?:{_PASSWORD}|(?-i:SECRET|TOKEN|API_?KEY|(?:SECRET|ACCESS)_KEY))="
        rf"(?!/){_REFERENCE}(?P<secret>{_BARE}{{3,}}{_VALUE_END})",
    ),
    (
        Clue(("password:", "passwd:", "passphrase:", "pass:", "pwd:", "pw:"), lead=60),
        rf"(?im)^[ \t-]{{0,20}}\w{{0,40}}(?:{_PASSWORD}): +{_REFERENCE}"
        rf"(?P<secret>\S{{4,}}+)[ \t\r]*$",
    ),
    (
        _PASSWORD_CLUE,
        rf"(?i)(?:{_PASSWORD})(?:{_ASSIGN}|{_OF_SOMETHING} (?:is|was):? +[\"'`]?)"
        rf"{_REFERENCE}{_NOT_A_TERM}{_NOT_A_WORD}(?P<secret>{_BARE}{{5,}}{_VALUE_END})",
    ),
    # After so weak a link, a camelCase word is more often a name in the code.
    (
        _PASSWORD_CLUE,
        rf"(?i)(?:{_PASSWORD})(?:{_OF_SOMETHING}(?: to:?|:) +[\"'`]?|:\n[ \t]{{0,20}}| +)(?!\S+:\s)"
        rf"{_REFERENCE}{_NOT_A_TERM}{_HAS_DIGIT_OR_SIGN}(?P<secret>{_BARE}{{5,}}{_VALUE_END})",
    ),
    # Name and value apart: call arguments, XML, and lists of variables in YAML.
    (
        _PASSWORD_OR_KEY_CLUE,
        rf"(?i)(?:{_PASSWORD}|{_KEY})(?:[\"'], ?[\"']|>|[\"']?\s{{1,40}}value[:=] ?[\"']?)"
        rf"{_REFERENCE}{_HAS_DIGIT_OR_SIGN}(?P<secret>[^\s\"'<]{{6,}})",
    ),
    (
        Clue(("login", "log in", "signin", "sign in", "credential", "creds")),
        rf"(?i)\b(?:log ?in|sign ?in|credentials|creds)\b[^\n/]{{0,60}} / {_HAS_DIGIT_OR_SIGN}"
        rf"(?P<secret>{_BARE}{{5,}}{_VALUE_END})",
    ),
    (
        Clue(("sshpass", "docker login", "redis-cli")),
        r"\b(?:(?:sshpass|docker login)\b[^\n]{0,80}? -p|redis-cli\b[^\n]{0,80}? -a) +[\"']?(?!\$)"
        r"(?P<secret>[^\s\"']{3,})",
    ),
    (
        Clue(("identified by", "with password", "with encrypted")),
        r"(?i)\b(?:identified by|with (?:encrypted )?password) '(?P<secret>[^'\n]{1,200})'",
    ),
    (
        _KEY_CLUE,
        rf"(?i)(?:{_KEY})(?:{_ASSIGN}| (?:is|was):? +[\"'`]?){_REFERENCE}{_HAS_DIGIT}"
        r"(?P<secret>[\w+/=~!@#$%^&*-]{10,}+(?:\.[\w-]{6,})*)",
    ),
    (
        _KEY_CLUE,
        rf"(?i)(?:{_KEY})(?:{_ASSIGN}| +[\"'`]?)(?=[\w+/=-]{{0,80}}\d)"
        r"(?P<secret>[A-Za-z0-9+=]{24,})",
    ),
    (
        _KEY_CLUE,
        rf"(?i)(?:{_KEY}) for(?: \S{{1,30}}){{1,3}}?(?: is:?|:) +[\"'`]?{_HAS_DIGIT}"
        r"(?P<secret>[A-Za-z0-9+/=_-]{20,})",
    ),
    (
        Clue(("_key",), lead=1),
        rf"[A-Z]_KEY{_ASSIGN}[\"']?{_HAS_DIGIT}(?P<secret>[\w+/=-]{{16,}})",
    ),
)


@cache
def clues() -> dict[re.Pattern[str], Clue]:
    return {re.compile(rule): clue for clue, rule in _RULES}


@hookimpl
def hookmem_scrub_rules() -> list[re.Pattern[str]]:
    return list(clues())
