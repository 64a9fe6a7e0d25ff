"""The cap, consent, keys, and the daemon's calls."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from hook_plugin import client
from hook_plugin.memory import daemon_control
from hook_plugin.store.ledger import DAY_SECONDS, Ledger
from hook_plugin.store.registry import Registry
from tests.conftest import eventually, make_repository
from tests.conversations import OTHER_RULE, RULE
from tests.replies import cell, cells, nothing, passages_sent
from tests.services import Service, StandIn
from tests.using import finished

KEY = "plum-orchard-ladder"


def a_day_passes(machine):
    with Registry(machine.home) as registry:
        registry.run("UPDATE spending SET at = at - ?", DAY_SECONDS)
        registry.run("UPDATE services SET stalled_since = stalled_since - ?", DAY_SECONDS)


def status(machine):
    return machine.json("status")["llm"]


def test_one_cap_holds_over_all_projects_and_work_goes_on_next_day(plain, llm):
    plain.configure("llm.daily_tokens", 12_000)
    other = make_repository(plain.root / "code" / "blog")
    chats = [
        plain.conversation(f"n{number}", cwd=other if number % 2 else None).user(f"zebra {number}")
        for number in range(30)
    ]

    report = plain.index(*chats)

    spent = sum(request.tokens for request in llm.requests)
    assert 0 < spent == status(plain)["tokens_used"] <= 12_000
    assert "llm.daily_tokens" in report.waiting["llm"]
    assert status(plain)["backlog"] == 30 - len(llm.requests)
    assert len(plain.search("zebra", limit=0)) == 15

    while status(plain)["backlog"]:
        a_day_passes(plain)
        plain.index()
    assert sorted(passages_sent(llm)) == sorted(f"User: zebra {number}" for number in range(30))


def test_a_cap_of_nothing_sends_nothing(plain, llm):
    plain.configure("llm.daily_tokens", 0)

    done = plain.run("index", "--yes", finished(plain).path)

    assert (llm.requests, plain.texts()) == ([], [RULE])
    assert "llm.daily_tokens" in done.stderr


def test_racing_reservations_never_pass_the_cap(plain):
    def reserve(_):
        with Registry(plain.home) as registry:
            return Ledger(registry, "llm").reserve(100, cap=1000)

    with ThreadPoolExecutor(8) as pool:
        assert sum(entry is not None for entry in pool.map(reserve, range(40))) == 10


def test_a_call_that_a_crash_cuts_short_stays_charged_and_is_made_again(installed, llm):
    llm.faults = ["hang"]
    installed.hook("SessionEnd", finished(installed))
    eventually(lambda: llm.requests)
    installed.hook("Stop", finished(installed, OTHER_RULE, "two"))
    assert eventually(lambda: OTHER_RULE in installed.texts())  # a capture does not wait for it

    os.kill(daemon_control.daemon_status(installed.home)["pid"], signal.SIGKILL)

    assert status(installed)["tokens_used"] > llm.requests[0].limit
    assert installed.index().llm_passages == 2


def test_the_daemon_waits_until_a_conversation_has_ended(installed, llm):
    llm.answer = lambda _: cells(cell("The project always uses pnpm."))
    going, ended = finished(installed, "still talking"), finished(installed, RULE, "two")
    installed.hook("Stop", going)
    installed.hook("Stop", ended)
    ended.user("and goodbye").save()
    installed.hook("SessionEnd", ended)

    eventually(lambda: installed.texts() == ["The project always uses pnpm."])

    assert len(llm.requests) == 1
    assert len(passages_sent(llm)) == 2
    assert status(installed)["backlog"] == 1


def test_or_has_gone_quiet_and_then_it_exits(installed, llm):
    installed.configure("llm.quiet_seconds", 3)
    installed.configure("daemon.idle_seconds", 1)
    finished(installed)
    installed.hook("SessionStart")

    eventually(lambda: llm.requests)
    eventually(lambda: not daemon_control.daemon_status(installed.home)["running"])
    assert status(installed)["backlog"] == 0


def test_older_history_is_neither_sent_nor_shown_without_consent(installed):
    resumed, both = finished(installed, RULE), (RULE, OTHER_RULE)
    installed.index()
    finished(installed, OTHER_RULE, "never read")
    with Service("openai") as llm:
        llm.answer = nothing
        installed.use("llm", llm)
        installed.hook(
            "SessionEnd", resumed.user("which repo lockfile is that?").save() and resumed
        )
        eventually(lambda: llm.requests)

        offer = installed.run("index").stderr
        assert "2 passages of 2 conversations" in offer
        assert "tokens" in offer and "--yes" in offer
        assert not any("pnpm" in each.text.lower() or "UTC" in each.text for each in llm.requests)
        assert status(installed)["needs_consent"] == 2

        installed.run("index", "--yes")  # from here on, the daemon may be the one to send them
        eventually(lambda: all(any(at in sent.text for sent in llm.requests) for at in both))
        assert not status(installed)["needs_consent"]


def test_a_provider_that_is_set_by_hand_gets_nothing_older_either(plain):
    finished(plain)
    with Service("openai") as llm:
        plain.configure("llm.base_url", llm.url)
        plain.configure("llm.provider", "openai")

        assert "not sent" in plain.run("index").stderr
        assert (llm.requests, plain.texts()) == ([], [RULE])


def test_neither_consent_nor_key_carries_over_to_the_next_provider(plain, llm):
    llm.outage = "quota"
    plain.say(RULE)
    with Service("anthropic") as other:
        plain.configure("llm.api_key_env", "OPENAI_KEY")
        assert "cleared" in plain.run("config", "set", "llm.provider", "anthropic").stdout
        assert plain.json("config", "get", "llm.api_key_env") is None
        plain.run("config", "set", "llm.base_url", other.url)
        plain.run("index")

        assert other.requests == []


def test_a_project_that_is_excluded_later_is_not_sent(plain, llm):
    llm.outage = "quota"
    plain.say(RULE)
    llm.outage, llm.requests[:] = None, []
    plain.configure("exclude", [str(plain.repo)])

    plain.index()

    assert llm.requests == []


def test_a_daemon_without_the_key_says_so_and_the_next_one_has_it(installed, llm, monkeypatch):
    llm.key = KEY
    installed.run("config", "set", "llm.api_key_env", "MY_MEMORY_KEY")
    chat = finished(installed)
    installed.hook("SessionEnd", chat, variables={"OPENAI_API_KEY": KEY})
    eventually(lambda: status(installed)["last_error"])
    monkeypatch.setenv("MY_MEMORY_KEY", KEY)

    assert "daemon cannot call it" in installed.run("status").stdout
    assert "MY_MEMORY_KEY" in status(installed)["problem"]
    assert (llm.requests, installed.texts()) == ([], [RULE])

    installed.run("daemon", "stop")
    installed.hook("SessionEnd", chat, variables={"MY_MEMORY_KEY": KEY})
    eventually(lambda: status(installed)["last_success_at"])
    assert status(installed)["problem"] is None
    assert KEY.encode() not in installed.stored_bytes()


@pytest.mark.parametrize(
    "config",
    [
        b"llm:\n  api_key_env: MY_KEY  # api_key_env: OTHER\n",
        b'llm: {api_key_env: "MY_KEY", model: x}\r\n',
        b"# api_key_env: OTHER\nllm.api_key_env: 'MY_KEY'",
        "embedder:\r\n  api_key_env:\r\n    MY_KEY\r\n".encode("utf-16"),
    ],
)
def test_a_hook_finds_the_keys_variable_however_the_file_is_laid_out(plain, config):
    plain.home.config.write_bytes(config)

    assert client._key_variables(str(plain.home.path)) == [b"MY_KEY"]


def test_a_key_typed_in_place_of_its_variable_is_not_stored(plain):
    done = plain.run("config", "set", "llm.api_key_env", KEY, status=1)

    assert KEY not in done.stderr
    assert KEY.encode() not in plain.stored_bytes()


def test_a_refused_key_stalls_and_after_a_day_the_user_gets_one_line(installed, llm, monkeypatch):
    llm.key = "another"
    monkeypatch.setenv("MY_MEMORY_KEY", KEY)
    installed.configure("llm.api_key_env", "MY_MEMORY_KEY")
    installed.say("first question")
    assert len(llm.requests) == 1
    assert "refused the key" in installed.run("status").stdout
    assert "stalled" not in installed.hook("SessionStart").get("systemMessage", "")

    a_day_passes(installed)
    notice = installed.hook("SessionStart")["systemMessage"]
    assert "stalled for over a day" in notice and "\n" not in notice

    llm.key = KEY
    installed.index()
    assert "systemMessage" not in installed.hook("SessionStart")
    assert KEY.encode() not in installed.stored_bytes()


def test_claude_runs_under_the_account_of_the_opt_in(plain, monkeypatch):
    claude = StandIn(plain.root / "bin")
    monkeypatch.setenv("PATH", f"{claude.folder}:{os.environ['PATH']}")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(plain.settings.parent))
    with Service("anthropic") as service:
        service.answer = nothing
        plain.configure("llm.base_url", service.url)
        plain.run("install", "--yes", "--llm", "claude-cli")
        someone_else = {"CLAUDE_CONFIG_DIR": "/work-account", "ANTHROPIC_API_KEY": KEY}

        plain.hook("SessionEnd", finished(plain), variables=someone_else)

        eventually(lambda: status(plain)["last_success_at"])
    [run] = claude.runs
    assert run["variables"]["CLAUDE_CONFIG_DIR"] == str(plain.settings.parent)
    assert KEY not in run["variables"].values()


def test_junk_replies_stall_even_when_conversations_come_one_by_one(plain, llm):
    llm.answer = lambda _: "You have hit your limit."

    reports = [plain.say(f"question {number}", f"n{number}") for number in range(3)]

    assert [bool(report.waiting) for report in reports] == [False, False, True]
    plain.index(plain.conversation("empty").save())
    assert status(plain)["stalled_since"]


def test_a_running_index_stops_when_the_settings_change(plain, llm):
    def opt_out(request):
        plain.configure("llm.provider", "none")
        return cells()

    llm.answer = opt_out
    paths = [finished(plain, f"question {number}", f"n{number}").path for number in range(4)]

    assert "settings changed" in plain.run("index", "--yes", *paths, status=1).stderr
    assert len(llm.requests) == 1
