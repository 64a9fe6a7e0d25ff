"""What a service's error means: try again, stop until it is put right, or drop this input."""

import re
from dataclasses import dataclass, field
from typing import Any

from hook_plugin.calls import InputRejected, ProviderError, TryAgain

# Short enough that the fix, which follows it, is not cut from the message.
_QUOTED_CHARS = 170

_TOO_LONG = (
    r"context[ _](length|size|window)|(prompt|input|request)( is)? too (long|large)"
    r"|too large to process|max context|tokens.per.request|maximum (number of tokens|input length)"
)
_FILTERED = r"content[ _](filter|policy|management)|invalid_prompt"
# Ollama's 500, on its OpenAI routes too, for a text that overflows the model every time.
_NOT_A_NUMBER = "unsupported value: NaN"
_NO_MODEL = r"model.{0,80}(not.found|not exist)|(invalid|unknown|no such) model"


class BadRequest(ProviderError):
    """The service objects to a parameter, and has billed nothing."""

    def __init__(self, message: str, complaint: str) -> None:
        super().__init__(message)
        self.complaint = complaint


@dataclass(frozen=True, slots=True, kw_only=True)
class Failure:
    service: str  # the group of settings that can put it right: llm or embedder
    who: str
    status: int | None
    words: str
    error: dict[str, Any] = field(default_factory=dict)
    seconds: float | None = None
    should_retry: bool | None = None

    def says(self, pattern: str) -> bool:
        return re.search(pattern, self.complaint, re.IGNORECASE) is not None

    @property
    def complaint(self) -> str:
        labels = (self.error.get(name) for name in ("type", "code", "param"))
        return " ".join([self.words, *(label for label in labels if isinstance(label, str))])

    def explain(self, cause: str, fix: str) -> str:
        evidence = ": ".join(filter(None, [str(self.status or ""), quoted(self.words)]))
        return f"{self.who} {cause} ({evidence or 'it gave no reason'}). {fix}"

    def refused_key(self) -> ProviderError:
        fix = f"Name the variable of a valid key in {self.service}.api_key_env"
        return ProviderError(
            self.explain("refused the key", f"{fix}, then run `hookmem daemon stop`.")
        )

    def no_quota(self) -> ProviderError:
        fix = f"Check the account's billing, wait for a reset, or change {self.service}.provider."
        return ProviderError(self.explain("has no quota left for this account", fix))

    def too_long(self) -> InputRejected:
        fix = f"If this recurs, give {self.service}.model a larger context, or choose another."
        return InputRejected(self.explain("finds this input too long", fix))

    def busy(self, seconds: float | None = None, billed: bool = False) -> TryAgain:
        cause = "is limiting the rate of calls" if self.status == 429 else "failed"
        message = self.explain(cause, "It will be tried again.")
        return TryAgain(message, seconds=seconds or self.seconds, billed=billed)

    def usual_meaning(self) -> ProviderError:
        status, service = self.status or 0, self.service
        check_both = f"Check {service}.model and {service}.base_url."
        # llama.cpp answers 500 to some inputs that are too long.
        if status == 413 or (status in (400, 422, 500) and self.says(_TOO_LONG)):
            return self.too_long()
        if status in (400, 403, 422) and self.says(_FILTERED):
            fix = f"If this recurs, change {service}.model."
            return InputRejected(self.explain("blocked this input", fix))
        if self.says(_NOT_A_NUMBER):
            fix = f"If this recurs, change {service}.model."
            return InputRejected(self.explain("cannot compute this input", fix))
        passing = status in (408, 409, 429) or (status >= 500 and status not in (501, 505))
        if passing if self.should_retry is None else self.should_retry:
            return self.busy()
        if status == 401:
            return self.refused_key()
        if status == 402:
            return self.no_quota()
        if status == 403:
            fix = f"Check that the key in {service}.api_key_env may use {service}.model."
            return ProviderError(self.explain("denied access", fix))
        if status == 407:
            return ProviderError(self.explain("is behind a proxy", "Check HTTP_PROXY's login."))
        if 300 <= status < 400:
            fix = f"A key is never sent on: set {service}.base_url to the final address."
            return ProviderError(self.explain("redirects elsewhere", fix))
        if status in (404, 405) or self.says(_NO_MODEL):
            return ProviderError(self.explain("has no such model or route", check_both))
        message = self.explain("does not accept the request", check_both)
        if status in (400, 422):
            return BadRequest(message, self.complaint)
        return ProviderError(message)


def quoted(words: str) -> str:
    """One printable line of someone else's text."""
    printable = "".join(each if each.isprintable() else " " for each in words[:2000])
    line = " ".join(printable.split()).rstrip(".")
    return line if len(line) <= _QUOTED_CHARS else line[: _QUOTED_CHARS - 1] + "…"


def without(words: str, *secrets: str | None) -> str:
    """Do this before `quoted`: a secret that has been cut in two is no longer recognised."""
    for secret in secrets:
        if secret:
            words = words.replace(secret, "***")
    return words
