"""`claude -p` under the user's own login, with nothing to do but answer."""

import json
import subprocess
from contextlib import suppress
from typing import Any

from hook_plugin.calls import Prompt, ProviderError, ProviderSettings, Reply, TryAgain
from hook_plugin.providers import child
from hook_plugin.providers.claude_command import account_environment, claude_command
from hook_plugin.providers.failures import Failure, without
from hook_plugin.providers.usage import anthropic_total, total

_SECONDS = 300
# A run that ends without a count is charged in full, so trying again at once would use up the cap.
_PAUSE_SECONDS = 300
# The answer is a tool call, which some versions follow with a closing turn. `requests` in
# built_in.py must cover them.
_TURNS = 2

_SWITCHES = {
    "HOOKMEM_DISABLE": "1",
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "CLAUDE_CODE_DISABLE_FILE_MENTIONS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    # No update that we might kill halfway, and no side calls to a model.
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
    "CLAUDE_CODE_MAX_RETRIES": "1",
    "CLAUDE_CODE_EFFORT_LEVEL": "low",
    "MAX_STRUCTURED_OUTPUT_RETRIES": str(_TURNS),
}
# `@path` attaches that file, unscrubbed. A model reads these as the same sign.
_OTHER_AT_SIGNS = "\uff20\ufe6b"

_NO_LOGIN = r"/login|not logged in|log in again|oauth token|invalid api key|failed to authenticate"
_NO_QUOTA = (
    r"usage limit(?!\))|(hit|reached) your .{0,30}limit|limit reached|out of .{0,20}usage"
    r"|credit balance|spend.limit"
)
_PASSING = "overloaded|rate.limit|limiting requests|connect|timed out"
_OLD = "unknown (option|argument)|needs an update|newer version"
_MISSES = ("error_max_turns", "error_max_structured_output_retries")


def complete(prompt: Prompt, settings: ProviderSettings) -> Reply:
    at_sign = next((sign for sign in _OTHER_AT_SIGNS if sign not in prompt.text), "\uff20")
    text = prompt.text.replace("@", at_sign)
    if text.lstrip().startswith(("/", "!")):  # it would be taken for a command
        text = f"Input:\n{text}"
    finished = _run(prompt, text, settings)
    result = _result(finished.output)
    if result is None:
        words = finished.errors.strip() or finished.output.strip() or f"status {finished.status}"
        raise _crash(_failure(words, None, settings), finished.status, settings)

    tokens = _tokens(result)
    answer, failed = result.get("structured_output"), result.get("is_error") is not False
    if answer is not None and not failed:
        return Reply(json.dumps(answer, ensure_ascii=False).replace(at_sign, "@"), tokens)
    words = str(result.get("result") or result.get("errors") or result.get("subtype"))
    failure = _failure(words, result.get("api_error_status"), settings)
    if result.get("stop_reason") == "refusal" or (failed and failure.says("usage policy")):
        return Reply("", tokens, refused=True)
    if result.get("stop_reason") == "max_tokens" or (failed and failure.says("output token max")):
        return Reply("", tokens, cut_off=True)
    # The model ran, and never gave the shape that was asked for.
    if tokens and (not failed or result.get("subtype") in _MISSES):
        return Reply("", tokens)
    lasting = _lasting(failure, settings)
    if lasting and tokens:  # it struck after the first turn, which must stay under the cap
        raise TryAgain(str(lasting), seconds=_PAUSE_SECONDS, billed=True)
    raise lasting or _other(failure, billed=tokens is not None)


def _run(prompt: Prompt, text: str, settings: ProviderSettings) -> child.Finished:
    program, seconds = claude_command(settings), settings.seconds or _SECONDS
    command = [
        *(program, "-p", "--safe-mode", "--tools", "", "--strict-mcp-config"),
        *("--no-session-persistence", "--max-turns", str(_TURNS), "--model", settings.model),
        *("--system-prompt", prompt.system),
        *("--output-format", "json", "--json-schema", json.dumps(prompt.schema)),
    ]
    limit = {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(prompt.max_tokens)}
    variables = account_environment(program, settings) | _SWITCHES | limit
    try:
        return child.run(command, text, variables, seconds)
    except subprocess.TimeoutExpired:
        raise TryAgain(
            f"Claude Code did not answer in time (the limit is {seconds:g} s) and was stopped. "
            "If this recurs, check that `claude -p hello` works.",
            seconds=_PAUSE_SECONDS,
            billed=True,
        ) from None
    except OSError as error:
        raise ProviderError(
            f"{program} cannot be run ({error.strerror}). Check llm.claude_command."
        ) from None


def _result(output: str) -> dict[str, Any] | None:
    """A wrapper may print lines of its own, and the `verbose` setting gives a list of messages."""
    for candidate in (output, *reversed(output.split("\n"))):
        with suppress(ValueError, RecursionError):
            parsed = json.loads(candidate)
            for message in parsed if isinstance(parsed, list) else [parsed]:
                if isinstance(message, dict) and message.get("type") == "result":
                    return message
    return None


def _tokens(result: dict[str, Any]) -> int | None:
    models = result.get("modelUsage")
    names = ("inputTokens", "outputTokens", "cacheCreationInputTokens", "cacheReadInputTokens")
    counts = [total(each, *names) for each in models.values()] if isinstance(models, dict) else []
    return sum(filter(None, counts)) or anthropic_total(result.get("usage"))


def _failure(words: str, status: object, settings: ProviderSettings) -> Failure:
    return Failure(
        service="llm",
        who="Claude Code",
        status=status if type(status) is int else None,
        words=without(words, settings.api_key, settings.base_url),
    )


def _lasting(failure: Failure, settings: ProviderSettings) -> ProviderError | None:
    if failure.status == 401 or failure.says(_NO_LOGIN):
        if settings.api_key:
            return failure.refused_key()
        account = settings.config.get("claude_config_dir")
        command = f"CLAUDE_CONFIG_DIR={account} claude" if account else "claude"
        return ProviderError(failure.explain("is not logged in", f"Run `{command}`, then /login."))
    if failure.says(_NO_QUOTA) and not failure.says("rate limit reached"):
        return failure.no_quota()
    if failure.says(_OLD):
        fix = "Run `claude update`, or check llm.claude_command."
        return ProviderError(failure.explain("is too old", fix))
    if failure.says("selected model"):
        return ProviderError(failure.explain("cannot use the model", "Check llm.model."))
    return failure.too_long() if failure.says("prompt is too long") else None


def _other(failure: Failure, billed: bool) -> ProviderError:
    if billed or (failure.status is None and failure.says(_PASSING)):
        # A request that timed out is in no count, though the service may have served it.
        return failure.busy(billed=billed or failure.says("timed out"))
    if failure.status is None:
        return ProviderError(failure.explain("failed", "Check that `claude -p hello` works."))
    return failure.usual_meaning()


def _crash(failure: Failure, status: int, settings: ProviderSettings) -> ProviderError:
    if status in (126, 127):
        fix = "Check llm.claude_command, and that an npm install can find `node`."
        return ProviderError(failure.explain("cannot start", fix))
    message = failure.explain("ended without a result", "Check that `claude -p hello` works.")
    # With status 0, the words are a piece of the model's answer.
    known = _lasting(failure, settings) if status > 0 else None
    return known or TryAgain(message, seconds=_PAUSE_SECONDS, billed=True)
