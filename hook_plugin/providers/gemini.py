"""Google's Gemini API."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from hook_plugin.calls import Embeddings, Prompt, ProviderError, ProviderSettings, Reply
from hook_plugin.providers.endpoint import Concession, Endpoint, Json, omit
from hook_plugin.providers.failures import Failure
from hook_plugin.providers.transport import Address, bounded_wait
from hook_plugin.providers.usage import total

_BASE_URL = "https://generativelanguage.googleapis.com"
_SECONDS = {"llm": 180, "embedder": 60}

# Stored vectors depend on these three.
_DIMENSIONS = 768
_QUERY_PREFIX = "task: search result | query: "
_TEXT_PREFIX = "title: none | text: "

_THINKING_TOKENS = 512
_UNCURBED = Concession(
    "(?i)thinking",
    lambda body: body | {"generationConfig": omit(body["generationConfig"], "thinkingConfig")},
)


def complete(prompt: Prompt, settings: ProviderSettings) -> Reply:
    body = {
        "systemInstruction": {"parts": [{"text": prompt.system}]},
        "contents": [{"role": "user", "parts": [{"text": prompt.text}]}],
        "generationConfig": {
            "responseMimeType": "application/json",
            "responseJsonSchema": prompt.schema,
            "maxOutputTokens": prompt.max_tokens,
            **_little_thinking(settings.model),
        },
    }
    return _endpoint("llm", "generateContent", settings).call(body, _read_text, [_UNCURBED])


def embed(texts: Sequence[str], is_query: bool, settings: ProviderSettings) -> Embeddings:
    shared: Json = {"model": _model(settings), "outputDimensionality": _DIMENSIONS}
    prefix = _QUERY_PREFIX if is_query else _TEXT_PREFIX
    if settings.model.endswith("-001"):  # later models ignore this field and read the prefix
        shared["taskType"] = "RETRIEVAL_QUERY" if is_query else "RETRIEVAL_DOCUMENT"
        prefix = ""
    # The parts of one content would be fused into one vector.
    requests = [shared | {"content": {"parts": [{"text": prefix + text}]}} for text in texts]
    endpoint = _endpoint("embedder", "batchEmbedContents", settings)
    return endpoint.call({"requests": requests}, _read_vectors)


def _little_thinking(model: str) -> Json:
    """It comes out of maxOutputTokens, and by default would use them up."""
    if "-lite" in model:  # these think less still
        return {}
    if "gemini-2" in model:
        return {"thinkingConfig": {"thinkingBudget": _THINKING_TOKENS}}
    return {"thinkingConfig": {"thinkingLevel": "low"}}


def _model(settings: ProviderSettings) -> str:
    return "models/" + settings.model.removeprefix("models/")


def _endpoint(service: str, method: str, settings: ProviderSettings) -> Endpoint:
    base = Address.parse(settings.base_url or _BASE_URL, service)
    root = base.path.removesuffix("/models")
    if not re.search(r"/v\d(alpha|beta)?\d?$", root):
        root += "/v1beta"
    return Endpoint(
        service=service,
        settings=settings,
        address=base.at(f"{root}/{quote(_model(settings))}:{method}"),
        headers={"x-goog-api-key": settings.api_key} if settings.api_key else {},
        seconds=_SECONDS[service],
        recognise=_recognise,
    )


def _read_text(reply: Json) -> Reply:
    usage = reply.get("usageMetadata")
    tokens = total(usage, "totalTokenCount") or total(
        usage, "promptTokenCount", "candidatesTokenCount", "thoughtsTokenCount"
    )
    if not reply.get("candidates") and reply["promptFeedback"]["blockReason"]:
        return Reply("", tokens, refused=True)
    candidate = reply["candidates"][0]
    # Thinking can use up the limit before there is any part.
    parts = (candidate.get("content") or {}).get("parts") or []
    reason = candidate.get("finishReason") or "STOP"
    return Reply(
        "".join(part.get("text", "") for part in parts if not part.get("thought")),
        tokens,
        cut_off=reason == "MAX_TOKENS",
        refused=reason not in ("STOP", "MAX_TOKENS"),
    )


def _read_vectors(reply: Json) -> Embeddings:
    # These models are trained to be cut short, so the size holds even if the option is ignored.
    vectors = [row["values"][:_DIMENSIONS] for row in reply["embeddings"]]
    return Embeddings(vectors, total(reply.get("usageMetadata"), "promptTokenCount"))


def _recognise(failure: Failure) -> ProviderError | None:
    details = str(failure.error.get("details"))
    if failure.status == 400 and ("API_KEY_INVALID" in details or failure.says("API key")):
        return failure.refused_key()
    if failure.status != 429:
        return None
    # A day's quota and a minute's rate come with the same words and a short delay.
    if "PerDay" in details or failure.says(r"limit: 0\b|credits are depleted"):
        return failure.no_quota()
    delay = re.search(r"retryDelay\W+(\d+(\.\d+)?)s", details)
    return failure.busy(bounded_wait(float(delay[1]))) if delay else None
