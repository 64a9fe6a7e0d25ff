"""What is peculiar to running Claude Code. Only a stand-in is ever run."""

import json
import os
import pwd
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from hook_plugin.calls import InputRejected, Prompt, ProviderError, ProviderSettings, TryAgain
from hook_plugin.plugins import providers
from hook_plugin.providers import claude_command
from hook_plugin.providers.claude_cli import complete
from hook_plugin.providers.claude_command import find_claude
from tests.conftest import eventually
from tests.services import Service, StandIn

PROMPT = Prompt(system="List the facts.", text="Use pnpm.", schema={}, max_tokens=500)
SUCCESS = {
    "type": "result",
    "subtype": "success",
    "is_error": False,
    "structured_output": {"facts": []},
    "usage": {"input_tokens": 10, "output_tokens": 5},
}
FAILURE = {"type": "result", "subtype": "success", "is_error": True}


@pytest.fixture
def claude(tmp_path, monkeypatch):
    """No search can find a real one."""
    monkeypatch.setenv("HOME", str(tmp_path / "a home"))
    monkeypatch.setenv("PATH", str(tmp_path / "on path"))
    monkeypatch.setattr(claude_command, "_SYSTEM", ())
    stand_in = StandIn(tmp_path / "a home" / "tools")
    stand_in.behave(SUCCESS)
    return stand_in


def ask(text=PROMPT.text, command="~/tools/claude", account=None, **settings):
    config = {"claude_command": command, "claude_config_dir": account}
    return complete(
        replace(PROMPT, text=text), ProviderSettings(model="haiku", config=config, **settings)
    )


def all_ended(pids):
    """One that nobody has reaped counts as ended."""

    def state(pid):
        if sys.platform != "linux":
            command = ["/bin/ps", "-o", "stat=", "-p", str(pid)]
            return subprocess.run(command, capture_output=True, text=True).stdout.strip()[:1]
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][:1]
        except OSError:
            return ""

    return eventually(lambda: all(state(pid) in ("", "Z") for pid in pids))


def test_the_child_can_only_answer(claude):
    ask()

    [run] = claude.runs
    turns = int(run["flags"].pop("--max-turns"))
    assert run["flags"] == {
        **dict.fromkeys(["-p", "--safe-mode", "--strict-mcp-config"], True),
        "--no-session-persistence": True,
        "--tools": "",
        "--model": "haiku",
        "--system-prompt": PROMPT.system,
        "--output-format": "json",
        "--json-schema": "{}",
    }
    assert (run["input"], run["files"], run["mode"]) == (PROMPT.text, [], 0o700)
    assert not os.path.exists(run["cwd"])
    expected = {
        "HOOKMEM_DISABLE": "1",
        "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
        "CLAUDE_CODE_DISABLE_FILE_MENTIONS": "1",
        "CLAUDE_CODE_MAX_OUTPUT_TOKENS": "500",
    }
    assert expected.items() <= run["variables"].items()
    # Each turn writes one output and reads all the earlier ones.
    assert providers("llm")["claude-cli"].requests >= sum(range(turns + 1))


def test_whoever_started_us_does_not_choose_the_account(claude, monkeypatch):
    for name in (
        *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "ANTHROPIC_MODEL"),
        *("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CONFIG_DIR", "CLAUDECODE"),
        *("USER", "NODE_OPTIONS", "GIT_DIR"),
    ):
        monkeypatch.setenv(name, "inherited")
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", "/certificates.pem")

    ask()

    variables = claude.runs[0]["variables"]
    assert "inherited" not in variables.values()
    assert not {"CLAUDE_CONFIG_DIR", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"} & set(variables)
    assert variables["HOME"] == os.environ["HOME"]
    assert variables["USER"] == pwd.getpwuid(os.getuid()).pw_name
    assert variables["NODE_EXTRA_CA_CERTS"] == "/certificates.pem"


def test_the_chosen_account_is_used(claude):
    ask(account="~/.claude-work", api_key="chosen")

    variables = claude.runs[0]["variables"]
    assert variables["CLAUDE_CONFIG_DIR"] == f"{os.environ['HOME']}/.claude-work"
    assert variables["ANTHROPIC_API_KEY"] == "chosen"


@pytest.mark.parametrize("text", ["@.env holds @shop/ui's key", "全角の\uff20と @shop/ui"])
def test_a_mention_attaches_nothing_and_survives_in_the_answer(claude, text):
    (claude.folder / "script.json").unlink()
    with Service("anthropic") as service:
        service.answer = lambda request: json.dumps({"heard": request.text})
        reply = ask(text, base_url=service.url + "/v1")

    assert "@" not in claude.runs[0]["input"]
    assert json.loads(reply.text) == {"heard": text}


def test_a_text_is_never_taken_for_a_slash_command(claude):
    ask("/logout is broken")
    assert not claude.runs[0]["input"].startswith("/")


@pytest.mark.parametrize("place", ["../on path", ".local/bin", ".nvm/versions/node/v24.1.0/bin"])
def test_a_command_that_has_moved_is_looked_for(claude, place):
    moved = StandIn((Path.home() / place).resolve())
    moved.behave(SUCCESS)

    ask(command="/gone/claude")

    assert Path(find_claude()).samefile(moved.path)
    assert len(moved.runs) == 1


def test_a_project_s_own_claude_is_not_run(claude, monkeypatch):
    monkeypatch.chdir(claude.folder)
    monkeypatch.setenv("PATH", ".:")

    assert find_claude() is None
    with pytest.raises(ProviderError, match=r"llm\.claude_command"):
        ask(command=None)


def test_an_npm_install_finds_its_node(claude):
    node = Path.home() / ".volta" / "bin" / "node"
    node.parent.mkdir(parents=True)
    node.write_text(f"#!/bin/sh\necho '{json.dumps(SUCCESS)}'\n")
    node.chmod(0o755)
    claude.path.write_text("#!/usr/bin/env node\n")

    assert ask().tokens == 15


def test_a_command_that_cannot_be_run_is_named(claude):
    claude.path.write_bytes(b"\x00 not a program")
    with pytest.raises(ProviderError, match=r"cannot be run.*llm\.claude_command"):
        ask()


def test_every_model_s_tokens_are_counted(claude):
    counts = {"inputTokens": 1, "outputTokens": 2, "cacheReadInputTokens": 30, "contextWindow": 999}
    models = {"a": counts, "b": {"cacheCreationInputTokens": 400}}
    claude.behave(SUCCESS | {"modelUsage": models})
    assert ask().tokens == 433


@pytest.mark.parametrize(
    "output",
    [json.dumps([{"type": "system"}, SUCCESS]), f"Now using node\n{json.dumps(SUCCESS)}\n"],
)
def test_the_result_is_found_among_other_output(claude, output):
    claude.behave(output)
    assert json.loads(ask().text) == {"facts": []}


@pytest.mark.parametrize(
    ("change", "cut_off", "refused"),
    [
        ({"structured_output": None, "result": '{"facts": ["Not logged in"]}'}, False, False),
        ({"is_error": True, "subtype": "error_max_turns"}, False, False),
        ({"is_error": True, "result": "Exceeded the 500 output token maximum"}, True, False),
        ({"is_error": True, "result": "This appears to violate our Usage Policy"}, False, True),
    ],
)
def test_a_run_without_an_answer_gives_no_text_but_is_charged(claude, change, cut_off, refused):
    claude.behave(SUCCESS | change)
    reply = ask()
    assert (reply.text, reply.tokens, reply.cut_off, reply.refused) == ("", 15, cut_off, refused)


@pytest.mark.parametrize(
    ("words", "kind", "fix"),
    [
        ("Not logged in · Please run /login", ProviderError, "Run `claude`, then /login"),
        ("OAuth token has expired", ProviderError, "then /login"),
        ("You've hit your limit · resets 3pm", ProviderError, "resets 3pm.*wait for a reset"),
        ("Claude AI usage limit reached|1760000000", ProviderError, "wait for a reset"),
        ("There's an issue with the selected model (x)", ProviderError, "llm.model"),
        ("Something new", ProviderError, "claude -p hello"),
        ("Prompt is too long", InputRejected, "too long"),
        ("Temporarily limiting requests (not your usage limit)", TryAgain, "tried again"),
    ],
)
def test_a_failure_printed_as_a_result_is_told_apart(claude, words, kind, fix):
    claude.behave(FAILURE | {"result": words}, status=1)
    with pytest.raises(ProviderError, match=fix) as caught:
        ask()
    assert type(caught.value) is kind


@pytest.mark.parametrize(
    ("errors", "status", "kind", "fix"),
    [
        ("error: unknown option '--safe-mode'", 1, ProviderError, "claude update"),
        ("env: node: No such file or directory", 127, ProviderError, "find `node`"),
        ("Segmentation fault", 139, TryAgain, "claude -p hello"),
    ],
)
def test_a_run_without_a_result_says_what_to_do(claude, errors, status, kind, fix):
    claude.behave(errors=errors, status=status)
    with pytest.raises(ProviderError, match=fix) as caught:
        ask()
    assert type(caught.value) is kind
    assert len(claude.runs) == 1  # never again with fewer safeguards


def test_a_limit_that_strikes_between_turns_leaves_the_run_charged(claude):
    claude.behave(SUCCESS | FAILURE | {"result": "You've hit your limit"}, status=1)
    with pytest.raises(TryAgain, match="no quota left") as caught:
        ask()
    assert caught.value.billed


def test_nothing_outlives_an_answer(claude):
    claude.behave(SUCCESS, fork=True)
    ask()
    assert all_ended(claude.runs[0]["pids"])


def test_nothing_outlives_the_deadline(claude):
    claude.behave(hang=True, fork=True)
    seconds = 0.15
    while not claude.runs:  # a busy machine needs longer to get as far as the fork
        seconds *= 2
        with pytest.raises(TryAgain, match="in time"):
            ask(seconds=seconds)
    assert all_ended(claude.runs[0]["pids"])


@pytest.mark.parametrize("ending", ["exit", "kill"])
def test_nothing_outlives_our_process(claude, ending):
    claude.behave(hang=True, fork=True)
    script = (
        "import sys, threading\n"
        "from hook_plugin.calls import Prompt, ProviderSettings\n"
        "from hook_plugin.providers.claude_cli import complete\n"
        "prompt = Prompt(system='s', text='t', schema={}, max_tokens=9)\n"
        "settings = ProviderSettings(model='m', config={'claude_command': sys.argv[1]})\n"
        "threading.Thread(target=complete, args=(prompt, settings), daemon=True).start()\n"
        "sys.stdin.read()\n"
    )
    with subprocess.Popen([sys.executable, "-c", script, claude.path], stdin=subprocess.PIPE) as us:
        [run] = eventually(lambda: claude.runs)
        if ending == "kill":
            us.kill()

    assert all_ended(run["pids"])
    shutil.rmtree(run["cwd"], ignore_errors=True)
