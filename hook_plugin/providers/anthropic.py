"""Anthropic's Messages API."""

import re

from hook_plugin.calls import Prompt, ProviderError, ProviderSettings, Reply
from hook_plugin.providers.endpoint import Concession, Endpoint, Json, omit
from hook_plugin.providers.failures import Failure
from hook_plugin.providers.transport import Address
from hook_plugin.providers.usage import anthropic_total

_BASE_URL = "https://api.anthropic.com"
# The request is valid in later versions too, but every gateway knows this one.
_VERSION = "2023-06-01"
_SECONDS = 180


def _without_effort(body: Json) -> Json:
    if "output_config" not in body:
        return body
    return body | {"output_config": omit(body["output_config"], "effort")}


_CONCESSIONS = (
    Concession("effort", _without_effort),
    Concession(
        "output.(config|format)|structured output", lambda body: omit(body, "output_config")
    ),
)


def complete(prompt: Prompt, settings: ProviderSettings) -> Reply:
    base = Address.parse(settings.base_url or _BASE_URL, "llm")
    key = {"x-api-key": settings.api_key} if settings.api_key else {}
    endpoint = Endpoint(
        service="llm",
        settings=settings,
        address=base.at(re.sub("/v1(/messages)?$", "", base.path) + "/v1/messages"),
        headers={"anthropic-version": _VERSION, **key},
        seconds=_SECONDS,
        recognise=_recognise,
    )
    body = {
        "model": settings.model,
        "max_tokens": prompt.max_tokens,
        "system": prompt.system,
        "messages": [{"role": "user", "content": prompt.text}],
        # Thinking comes out of max_tokens.
        "output_config": {
            "effort": "low",
            "format": {"type": "json_schema", "schema": prompt.schema},
        },
    }
    return endpoint.call(body, _read, _CONCESSIONS)


def _read(reply: Json) -> Reply:
    reason = reply.get("stop_reason")
    return Reply(
        "".join(block["text"] for block in reply["content"] if block["type"] == "text"),
        anthropic_total(reply.get("usage")),
        cut_off=reason in ("max_tokens", "model_context_window_exceeded"),
        refused=reason == "refusal",
    )


def _recognise(failure: Failure) -> ProviderError | None:
    capped = "spend_limit_reached" in str(failure.error.get("details"))
    return failure.no_quota() if capped or failure.says("usage limits|credit balance") else None
