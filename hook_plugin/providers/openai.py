"""OpenAI's chat and embeddings routes, and the many servers that imitate them."""

import re
from collections.abc import Sequence

from hook_plugin.calls import (
    Embeddings,
    InputRejected,
    Prompt,
    ProviderError,
    ProviderSettings,
    Reply,
)
from hook_plugin.providers.endpoint import Concession, Endpoint, Json, bearer, chat_messages, omit
from hook_plugin.providers.failures import BadRequest, Failure
from hook_plugin.providers.transport import Address
from hook_plugin.providers.usage import total

_BASE_URL = "https://api.openai.com/v1"
_SECONDS = {"llm": 180, "embedder": 60}
# Another address may be a model on a CPU.
_SECONDS_ELSEWHERE = {"llm": 600, "embedder": 300}
_REASONS = re.compile(r"(^|/)(gpt-([5-9]|oss)|o\d)")


def _one_limit(body: Json, unwanted: str) -> Json:
    """Never gives up the last limit: the cap depends on it."""
    return omit(body, unwanted) if {"max_tokens", "max_completion_tokens"} <= set(body) else body


def _any_json(body: Json) -> Json:
    if "response_format" not in body:
        return body
    return body | {"response_format": {"type": "json_object"}}


_FORMAT = "response.format|json.(schema|object)|structured.output"
_CONCESSIONS = (
    # Only a server that names both is sure to obey the newer one.
    Concession(
        r"(?s)^(?=.*max_tokens)(?=.*max_completion_tokens).*(instead|both|same time|together)",
        lambda body: _one_limit(body, "max_tokens"),
    ),
    Concession("max_completion_tokens", lambda body: _one_limit(body, "max_completion_tokens")),
    Concession("(?i)reasoning|thinking", lambda body: omit(body, "reasoning_effort")),
    Concession(f"(?i){_FORMAT}", _any_json),
    Concession(f"(?i){_FORMAT}", lambda body: omit(body, "response_format")),
)


def complete(prompt: Prompt, settings: ProviderSettings) -> Reply:
    body: Json = {
        "model": settings.model,
        "messages": chat_messages(prompt),
        "max_completion_tokens": prompt.max_tokens,
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "reply", "strict": True, "schema": prompt.schema},
        },
    }
    if settings.base_url:
        # A server that knows only the old name may ignore the new one, and write without end.
        body["max_tokens"] = prompt.max_tokens
    if _REASONS.search(settings.model):
        body["reasoning_effort"] = "low"
    return _endpoint("llm", "chat/completions", settings).call(body, _read_chat, _CONCESSIONS)


def embed(texts: Sequence[str], is_query: bool, settings: ProviderSettings) -> Embeddings:
    body = {"model": settings.model, "input": list(texts)}
    try:
        return _endpoint("embedder", "embeddings", settings).call(body, _read_vectors)
    except BadRequest as error:
        # Some servers take as few as 10 at once, and each says so in its own words.
        if len(texts) > 1:
            raise InputRejected(str(error)) from None
        raise


def _endpoint(service: str, route: str, settings: ProviderSettings) -> Endpoint:
    base = Address.parse(settings.base_url or _BASE_URL, service)
    # Any other path is kept as it is: not every server's ends in /v1.
    root = re.sub("/(chat/completions|embeddings)$", "", base.path) if base.path else "/v1"
    return Endpoint(
        service=service,
        settings=settings,
        address=base.at(f"{root}/{route}"),
        headers=bearer(settings),
        seconds=(_SECONDS_ELSEWHERE if settings.base_url else _SECONDS)[service],
        recognise=_recognise,
    )


def _read_chat(reply: Json) -> Reply:
    choice = reply["choices"][0]
    message, reason = choice["message"], choice.get("finish_reason")
    text = message.get("content") or ""
    if not isinstance(text, str):
        text = "".join(part["text"] for part in text if part["type"] == "text")
    return Reply(
        text,
        _tokens(reply),
        cut_off=reason == "length",
        refused=bool(message.get("refusal")) or reason == "content_filter",
    )


def _read_vectors(reply: Json) -> Embeddings:
    # Some servers leave out an index of 0, or all of them.
    rows = sorted(reply["data"], key=lambda row: row.get("index") or 0)
    return Embeddings([row["embedding"] for row in rows], _tokens(reply))


def _tokens(reply: Json) -> int | None:
    """Some servers count reasoning in the total alone."""
    usage = reply.get("usage")
    parts = total(usage, "prompt_tokens", "completion_tokens")
    return max(parts or 0, total(usage, "total_tokens") or 0) or None


def _recognise(failure: Failure) -> ProviderError | None:
    if failure.says("insufficient_quota|billing_(hard_limit|not_active)"):
        return failure.no_quota()
    if failure.status == 429 and failure.says("request too large"):
        return failure.too_long()  # for a whole minute's allowance
    if failure.says("physical batch size"):
        fix = "Start llama-server with a larger --ubatch-size and --batch-size."
        return InputRejected(failure.explain("finds this input too long", fix))
    if failure.says("json_validate_failed"):
        return failure.busy(billed=True)  # a 400, but the model has run
    return None
