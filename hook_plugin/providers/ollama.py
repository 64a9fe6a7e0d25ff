"""Ollama's own API, which unlike its OpenAI routes can set the size of the context."""

import re
from collections.abc import Sequence

from hook_plugin.calls import Embeddings, Prompt, ProviderError, ProviderSettings, Reply
from hook_plugin.providers.endpoint import Endpoint, Json, bearer, chat_messages
from hook_plugin.providers.failures import Failure
from hook_plugin.providers.transport import Address
from hook_plugin.providers.usage import total

_BASE_URL = "http://localhost:11434"
# The first call loads the model.
_SECONDS = {"llm": 600, "embedder": 300}
# Each change of size reloads the model, so nearly every prompt gets this one.
_CONTEXT_TOKENS = 16_384
_BYTES_IN_A_TOKEN = 3

# What a model was trained to see before a text and before a query. Stored vectors depend on it.
_PREFIXES = {
    "embeddinggemma": ("title: none | text: ", "task: search result | query: "),
    "nomic-embed-text": ("search_document: ", "search_query: "),
}


def complete(prompt: Prompt, settings: ProviderSettings) -> Reply:
    body: Json = {
        "model": settings.model,
        "messages": chat_messages(prompt),
        "stream": False,
        # gpt-oss has only levels, and with False it may give no content.
        "think": "low" if "gpt-oss" in settings.model else False,
        # Otherwise what does not fit is dropped without a word.
        "truncate": False,
        "shift": False,
        "options": {"num_ctx": _context_for(prompt), "num_predict": prompt.max_tokens},
    }
    if not settings.model.endswith(("-cloud", ":cloud")):  # those take no schema
        body["format"] = prompt.schema
    return _endpoint("llm", "chat", settings).call(body, _read_chat)


def embed(texts: Sequence[str], is_query: bool, settings: ProviderSettings) -> Embeddings:
    prefix = _PREFIXES.get(settings.model.partition(":")[0], ("", ""))[is_query]
    body = {"model": settings.model, "input": [prefix + text for text in texts]}
    return _endpoint("embedder", "embed", settings).call(body, _read_vectors)


def _context_for(prompt: Prompt) -> int:
    needed = len((prompt.system + prompt.text).encode()) // _BYTES_IN_A_TOKEN + prompt.max_tokens
    return max(_CONTEXT_TOKENS, 1 << needed.bit_length())


def _endpoint(service: str, route: str, settings: ProviderSettings) -> Endpoint:
    def recognise(failure: Failure) -> ProviderError | None:
        if failure.status == 404 and failure.says("model"):
            fix = f"Run `ollama pull {settings.model}`, or change {service}.model."
            return ProviderError(failure.explain("does not have the model", fix))
        if failure.says("requires more .*memory"):
            fix = f"Free some memory, or set {service}.model to a smaller one."
            return ProviderError(failure.explain("cannot load the model", fix))
        return failure.no_quota() if failure.says("usage limit") else None

    base = Address.parse(settings.base_url or _BASE_URL, service)
    root = re.sub("/(v1|api(/chat|/embed)?)$", "", base.path)
    return Endpoint(
        service=service,
        settings=settings,
        address=base.at(f"{root}/api/{route}"),
        headers=bearer(settings),
        seconds=_SECONDS[service],
        recognise=recognise,
    )


def _read_chat(reply: Json) -> Reply:
    text = reply["message"]["content"]
    if not isinstance(text, str):
        raise TypeError
    return Reply(
        text,
        total(reply, "prompt_eval_count", "eval_count"),
        # It gives up on a model that repeats itself, and then never says that it is done.
        cut_off=reply.get("done_reason") == "length" or reply.get("done") is False,
    )


def _read_vectors(reply: Json) -> Embeddings:
    return Embeddings(list(reply["embeddings"]), total(reply, "prompt_eval_count"))
