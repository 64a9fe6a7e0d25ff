"""Each service's documented requests, replies and errors."""

import re

from tests.services.wire import Dialect, Refuse, count

THINKING = 7  # tokens
NOW = {"retry-after": "0"}


class Anthropic(Dialect):
    def error(self, status, message, kind="invalid_request_error", headers=None, **more):
        error = {"type": kind, "message": message, **more}
        return Refuse(status, {"type": "error", "error": error, "request_id": "req_1"}, headers)

    def key(self, request):
        return request.headers.get("x-api-key")

    def read(self, request):
        if request.path != "/v1/messages":
            raise self.error(404, "Not Found", "not_found_error")
        body = request.body
        version = request.headers.get("anthropic-version")
        self.require(version in ("2023-06-01", "2026-10-21"), "anthropic-version is required")
        self.only(body, "model", "max_tokens", "system", "messages", "output_config")
        [message] = body["messages"]
        self.require(message["role"] == "user" and message["content"].strip(), "No message.")
        output = body.get("output_config", {})
        self.only(output, "format", "effort")
        if "haiku-4-5" in body["model"]:
            self.require("effort" not in output, "This model does not support the effort parameter")
        if "format" in output:
            self.require(output["format"]["type"] == "json_schema", "Unknown type.")
            self.strict(output["format"]["schema"])
        request.model, request.limit = body["model"], body["max_tokens"]
        request.system, request.text = body["system"], message["content"]

    def chat(self, request, text, ending):
        asked, written = count(request.system, request.text), count(text) + THINKING
        usage = {
            "input_tokens": asked,
            "output_tokens": written,
            "cache_creation_input_tokens": 2,
            "cache_read_input_tokens": 3,
        }
        request.tokens = sum(usage.values())
        content = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}]
        reason = {"cut_off": "max_tokens", "refusal": "refusal", "blocked": "refusal"}
        return {"content": content, "stop_reason": reason.get(ending, "end_turn"), "usage": usage}

    def faults(self, request):
        spent = {"error_code": "enforced_spend_limit_reached"}
        key = self.key(request)
        return {
            "bad_key": self.error(401, f"invalid x-api-key {key}", "authentication_error"),
            "unknown_model": self.error(404, f"model: {request.model}", "not_found_error"),
            "rate_limit": self.error(429, "Rate limited.", "rate_limit_error", NOW),
            "server_error": self.error(529, "Overloaded", "overloaded_error"),
            "too_long": self.error(400, "prompt is too long: 250000 tokens > 200000 maximum"),
            "filtered": self.error(400, "Output blocked by content filtering policy"),
            "quota": self.error(400, "You have reached your specified API usage limits."),
            "quota_spend": self.error(429, "Stopped.", "rate_limit_error", details=spent),
            "quota_credit": self.error(400, "Your credit balance is too low."),
            "quota_billing": self.error(402, "Payment is due.", "billing_error"),
        }


class OpenAI(Dialect):
    limits = ("max_completion_tokens",)
    options = ("response_format", "reasoning_effort")

    def error(self, status, message, kind="invalid_request_error", code=None, headers=None):
        return Refuse(status, {"error": {"message": message, "type": kind, "code": code}}, headers)

    key = Dialect.bearer

    def read(self, request):
        if request.path not in ("/v1/chat/completions", "/v1/embeddings"):
            raise self.error(404, f"Invalid URL (POST {request.path})")
        body = request.body
        request.model = body["model"]
        if request.path.endswith("embeddings"):
            self.only(body, "model", "input", "dimensions", "encoding_format")
            request.kind, request.texts = "embed", body["input"]
            self.require(0 < len(request.texts) <= 2048 and all(request.texts), "Invalid input.")
            # The worst case, a token for each byte.
            sizes = [len(text.encode()) for text in request.texts]
            self.require(max(sizes) <= 8192, "The maximum context length is 8192 tokens.")
            self.require(sum(sizes) <= 300_000, "max 300000 tokens per request")
        else:
            self.check_options(body)
            self.conversation(request)
            request.limit = body.get(self.limits[0])

    def check_options(self, body):
        self.require(
            "max_tokens" not in body or "max_tokens" in self.limits,
            "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
        )
        self.only(body, "model", "messages", *self.limits, *self.options)
        self.require(body.get("reasoning_effort", "low") in ("none", "low"), "Unsupported value.")
        if "response_format" in body:
            self.require(body["response_format"]["type"] == "json_schema", "Unknown type.")
            described = body["response_format"]["json_schema"]
            self.require(described["name"] and described["strict"] is True, "Not strict.")
            self.strict(described["schema"])

    def chat(self, request, text, ending):
        asked, written = count(request.system, request.text), count(text) + THINKING
        request.tokens = asked + written
        message = {"role": "assistant", "content": text, "refusal": None}
        if ending == "refusal":
            message |= {"content": None, "refusal": "I can't help with that."}
        reason = {"cut_off": "length", "blocked": "content_filter"}.get(ending, "stop")
        return {
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
            "usage": {"prompt_tokens": asked, "completion_tokens": written},
        }

    def vectors(self, request, vectors):
        request.tokens = count(*request.texts)
        rows = [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]
        usage = {"prompt_tokens": request.tokens, "total_tokens": request.tokens}
        return {"data": rows[::-1], "usage": usage}  # no order is promised

    def faults(self, request):
        return {
            "bad_key": self.error(401, f"Incorrect API key provided: {self.key(request)}."),
            "unknown_model": self.error(404, "The model does not exist.", code="model_not_found"),
            "rate_limit": self.error(429, "Slow down.", "tokens", "rate_limit_exceeded", NOW),
            "server_error": self.error(500, "The server had an error.", "server_error"),
            "too_long": self.error(400, "Too many.", code="context_length_exceeded"),
            "too_long_batch": self.error(
                500, "input is too large to process. increase the physical batch size"
            ),
            "filtered": self.error(400, "The prompt was filtered.", code="content_filter"),
            "quota": self.error(429, "You exceeded your current quota.", "insufficient_quota"),
            "quota_code": self.error(429, "Check your plan.", code="insufficient_quota"),
        }


class OldOpenAI(OpenAI):
    """A compatible server that refuses whatever it does not know."""

    limits = ("max_tokens",)
    options = ()


class LaxOpenAI(OldOpenAI):
    """A compatible server that ignores whatever it does not know, and counts nothing."""

    def check_options(self, body):
        pass

    def chat(self, request, text, ending):
        return {"choices": super().chat(request, text, ending)["choices"]}


class Gemini(Dialect):
    def error(self, status, message, *details):
        name = {400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}.get(status)
        error = {"code": status, "message": message, "status": name, "details": details}
        return Refuse(status, {"error": error})

    def key(self, request):
        return request.headers.get("x-goog-api-key")

    def read(self, request):
        route = re.fullmatch(
            r"/v1beta/models/([^/]+):(generateContent|batchEmbedContents)", request.path
        )
        if not route:
            raise Refuse(404, b"")
        body, request.model = request.body, route[1]
        if route[2] == "batchEmbedContents":
            request.kind = "embed"
            self.require(len(body["requests"]) <= 100, "at most 100 requests can be in one batch")
            for each in body["requests"]:
                self.only(each, "model", "content", "outputDimensionality", "taskType")
                self.require(each["model"] == f"models/{request.model}", "The models differ.")
                [part] = each["content"]["parts"]
                self.require(0 < len(part["text"].encode()) <= 8192, "Invalid content.")
                request.texts.append(self.unprefixed(part["text"]))
            return
        self.only(body, "systemInstruction", "contents", "generationConfig")
        options = body["generationConfig"]
        known = ("responseMimeType", "responseJsonSchema", "maxOutputTokens", "thinkingConfig")
        self.only(options, *known)
        thinking = options.get("thinkingConfig", {})
        if "gemini-2.5" in request.model:
            self.require("thinkingLevel" not in thinking, "Thinking level is not supported.")
            self.require(thinking.get("thinkingBudget", 128) >= 128, "The budget is invalid.")
        elif "gemma" in request.model:
            self.require(not thinking, "Thinking is not enabled for this model.")
        self.require(options["responseMimeType"] == "application/json", "A schema needs JSON.")
        self.strict(options["responseJsonSchema"])
        [content] = body["contents"]
        self.require(content["role"] == "user", "Please use a valid role.")
        request.system = body["systemInstruction"]["parts"][0]["text"]
        request.text, request.limit = content["parts"][0]["text"], options.get("maxOutputTokens")

    def chat(self, request, text, ending):
        usage = {"promptTokenCount": count(request.system, request.text)}
        if ending == "blocked":
            reply = {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}
        elif ending == "refusal":
            reply = {"candidates": [{"finishReason": "SAFETY"}]}
        else:
            usage |= {"candidatesTokenCount": count(text), "thoughtsTokenCount": THINKING}
            parts = [{"text": "Hm.", "thought": True}, {"text": text[:1]}, {"text": text[1:]}]
            reason = "MAX_TOKENS" if ending == "cut_off" else "STOP"
            reply = {"candidates": [{"content": {"parts": parts}, "finishReason": reason}]}
        request.tokens = sum(usage.values())
        return reply | {"usageMetadata": usage | {"totalTokenCount": request.tokens}}

    def vectors(self, request, vectors):
        request.tokens = count(*request.texts)  # billed, but not reported
        return {"embeddings": [{"values": vector} for vector in vectors]}

    def faults(self, request):
        def exhausted(quota, limit):
            message = f"You exceeded your current quota. Metric: requests, limit: {limit}"
            violations = {"violations": [{"quotaId": f"Requests{quota}PerProjectPerModel"}]}
            return self.error(429, message, violations, {"retryDelay": "0.01s"})

        return {
            "bad_key": self.error(400, "API key not valid.", {"reason": "API_KEY_INVALID"}),
            "unknown_model": self.error(404, f"models/{request.model} is not found."),
            "rate_limit": exhausted("PerMinute", 10),
            "server_error": self.error(503, "The model is overloaded."),
            "too_long": self.error(
                400, "The input token count exceeds the maximum number of tokens allowed."
            ),
            "quota": exhausted("PerDay", 250),
            "quota_zero": exhausted("PerMinute", 0),
            "quota_prepaid": self.error(429, "Your prepayment credits are depleted."),
        }


class Ollama(Dialect):
    def error(self, status, message, headers=None):
        return Refuse(status, {"error": message}, headers)

    key = Dialect.bearer

    def read(self, request):
        if request.path not in ("/api/chat", "/api/embed"):
            raise Refuse(404, b"404 page not found")
        body = request.body
        request.model = body["model"]
        if request.path == "/api/embed":
            self.only(body, "model", "input", "truncate", "dimensions")
            request.kind, request.texts = "embed", list(map(self.unprefixed, body["input"]))
            return
        known = ("model", "messages", "stream", "format", "think", "truncate", "shift", "options")
        self.only(body, *known)
        self.require(body.get("stream") is False, "This stand-in does not stream.")
        self.require("cloud" not in request.model or "format" not in body, "No schemas here.")
        self.conversation(request)
        context = body["options"].get("num_ctx", 4096)
        if count(request.system, request.text) > context:
            self.require(body.get("truncate", True), "the input length exceeds the context length")
            request.text = request.text[-context:]
        request.limit = body["options"].get("num_predict")

    def chat(self, request, text, ending):
        if ending in ("refusal", "blocked"):
            text = "I can't help with that."  # nothing else marks it
        asked, written = count(request.system, request.text), count(text)
        request.tokens = asked + written
        return {
            "message": {"role": "assistant", "content": text},
            "done": True,
            "done_reason": "length" if ending == "cut_off" else "stop",
            "prompt_eval_count": asked,
            "eval_count": written,
        }

    def vectors(self, request, vectors):
        request.tokens = count(*request.texts)
        return {"embeddings": vectors, "prompt_eval_count": request.tokens}

    def faults(self, request):
        return {
            "bad_key": self.error(401, "unauthorized"),
            "unknown_model": self.error(404, f"model '{request.model}' not found"),
            "rate_limit": self.error(429, "too many requests", NOW),
            "server_error": self.error(503, "server busy, please try again"),
            "too_long": self.error(400, "the input length exceeds the context length"),
            "quota": self.error(429, "you have reached your weekly usage limit"),
        }


DIALECTS = {
    "anthropic": Anthropic,
    "openai": OpenAI,
    "old-openai": OldOpenAI,
    "lax-openai": LaxOpenAI,
    "gemini": Gemini,
    "ollama": Ollama,
}
