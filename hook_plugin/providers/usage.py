"""Reading a service's count of tokens."""


def total(usage: object, *names: str) -> int | None:
    """None if nothing is reported, so that what was reserved stands."""
    counts = [usage.get(name) for name in names] if isinstance(usage, dict) else []
    return sum(count for count in counts if type(count) is int and count > 0) or None


def anthropic_total(usage: object) -> int | None:
    cached = ("cache_creation_input_tokens", "cache_read_input_tokens")
    return total(usage, "input_tokens", "output_tokens", *cached)
