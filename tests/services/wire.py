"""What the services' dialects have in common."""

from dataclasses import dataclass, field


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    kind: str = "chat"  # or "embed"
    model: str = ""
    system: str = ""
    text: str = ""
    texts: list = field(default_factory=list)  # without a model's prefix
    limit: int | None = None
    tokens: int = 0


class Refuse(Exception):
    """An answer other than 200."""

    def __init__(self, status, body, headers=None):
        self.status, self.body, self.headers = status, body, headers or {}


def count(*texts):
    return sum(len(text.encode()) // 4 + 1 for text in texts)


class Dialect:
    """One service's routes, checks, replies and errors."""

    def error(self, status, message):
        raise NotImplementedError

    def require(self, condition, message):
        if not condition:
            raise self.error(400, message)

    def only(self, found, *allowed):
        for name in found:
            self.require(name in allowed, f"Unrecognized request argument supplied: {name}")

    def strict(self, schema):
        bounds = {"minimum", "maximum", "minLength", "maxLength", "$ref"} & set(schema)
        self.require(not bounds and schema.get("minItems", 0) <= 1, "The schema has bounds.")
        if schema.get("type") == "object":
            self.require(schema.get("additionalProperties") is False, "The schema is open.")
            names = set(schema["properties"])
            self.require(set(schema.get("required", ())) == names, "A field is not required.")
            for inner in schema["properties"].values():
                self.strict(inner)
        if schema.get("type") == "array":
            self.strict(schema["items"])

    def conversation(self, request):
        system, user = request.body["messages"]
        self.require((system["role"], user["role"]) == ("system", "user"), "Wrong roles.")
        request.system, request.text = system["content"], user["content"]

    def bearer(self, request):
        return request.headers.get("authorization", "").removeprefix("Bearer ")

    def unprefixed(self, text):
        for prefix in ("title: none | text: ", "task: search result | query: "):
            if text.startswith(prefix):
                return text.removeprefix(prefix)
        return text
