"""Recall through the installed hooks, the daemon, `recall` and `log`."""

import json
import threading

from hook_plugin import priority
from hook_plugin.memory import daemon_control
from hook_plugin.memory.workspace import Workspace
from hook_plugin.store import injections
from hook_plugin.store.pool import Pool
from tests.memories import ABOUT_THE_RULE, ASKED, RULE, settle_alerts


def context(output, event):
    assert output["hookSpecificOutput"]["hookEventName"] == event
    return output["hookSpecificOutput"]["additionalContext"]


def test_the_hooks_answer_with_and_without_a_daemon_and_store_no_input(installed):
    settle_alerts(installed)
    installed.remember("Never edit vendor/lib.js by hand.", type="risk")
    read = {"tool_input": {"file_path": str(installed.repo / "vendor/lib.js")}}
    read["tool_response"] = "zebra-in-a-file " * 100_000
    (group,) = json.loads(installed.settings.read_text())["hooks"]["PostToolUse"]

    for session in ("cold", "warm"):
        for event, fields, wanted in (
            ("UserPromptSubmit", {"prompt": f"{ASKED} zebra-in-a-prompt"}, "9 days"),
            ("PostToolUse", read, "by hand"),
        ):
            daemon_control.start(installed.home)
            if session == "cold":
                daemon_control.stop(installed.home)
            assert wanted in context(installed.hook(event, session_id=session, **fields), event)
            assert installed.hook(event, session_id=session, **fields) == {}

    assert group["matcher"] == "Read|Edit|Write"
    assert b"zebra" not in installed.stored_bytes()


def test_odd_input_is_met_with_silence(plain):
    plain.remember(RULE)
    for odd in (None, 7, [], {"file_path": 7}, {"file_path": "a\0b\ud800"}, "\ud800\0"):
        assert plain.event("UserPromptSubmit", prompt=odd, transcript_path=odd) == ""
        assert plain.event("PostToolUse", tool_input=odd, agent_id=odd) == ""


def test_recall_shows_what_the_hook_would_give_and_explains_it(plain):
    settle_alerts(plain)
    plain.remember("The wishlist page is rendered on the server.")

    shown, explained = plain.run("recall", ASKED).stdout, plain.json("recall", ASKED, "--explain")
    nothing = plain.run("recall", "yes")

    assert shown.strip() == explained["text"] == plain.prompt(ASKED)
    verdicts = {each["kind"]: (each["passed"], each["reason"]) for each in explained["candidates"]}
    assert verdicts["passage"][0] and verdicts["cell"] == (False, "it is too far from the prompt")
    assert "Failed: it is too far" in plain.run("recall", "--explain", ASKED).stdout
    assert (nothing.stdout, "Nothing would be added" in nothing.stderr) == ("", True)


def test_the_log_has_each_injection_with_its_size_until_it_is_forgotten(plain):
    cell = plain.remember(RULE)
    text = plain.prompt(ABOUT_THE_RULE)
    plain.prompt("yes")

    (entry,) = plain.json("log")["results"]
    assert (entry["event"], entry["text"], entry["chars"]) == ("UserPromptSubmit", text, len(text))
    assert entry["ids"] == [cell.short_id]
    assert f"{len(text)} characters" in plain.run("log").stdout

    plain.run("forget", cell.id, "--yes")
    assert b"Parquet" not in plain.stored_bytes()
    assert cell.short_id in plain.run("log").stdout


def test_the_log_keeps_its_newest_entries_within_a_bound(plain, monkeypatch):
    plain.remember(RULE)
    for session in range(12):
        plain.prompt(ABOUT_THE_RULE, session=str(session))
    monkeypatch.setattr(injections, "_MAX_BYTES", 2000)

    injections.trim(plain.home)

    assert plain.home.injections.stat().st_size <= 1000
    assert [each.session for each in injections.latest(plain.home)][:2] == ["11", "10"]


def test_a_log_that_cannot_be_written_stops_nothing(plain):
    plain.remember(RULE)
    plain.home.injections.mkdir(parents=True)

    assert RULE in plain.prompt(ABOUT_THE_RULE) and RULE in plain.event("SessionStart", session="2")


def test_background_work_waits_for_a_hook_but_not_for_one_that_waits_for_it(monkeypatch):
    order = []

    def work():
        priority.work_in_the_background()
        priority.give_way()
        order.append("work")

    monkeypatch.setattr(priority, "_background", set())
    for longest, wanted in ((60, ["hook", "work"]), (0, ["work", "hook"])):
        monkeypatch.setattr(priority, "_LONGEST_WAIT_SECONDS", longest)
        order.clear()
        with priority.answering_a_hook():
            (worker := threading.Thread(target=work)).start()
            worker.join(0.05 if longest else None)
            order.append("hook")
        worker.join()
        assert order == wanted


def test_a_database_that_is_kept_open_is_let_go_once_it_is_replaced(plain):
    plain.remember(RULE)
    pool = Pool(4)

    def open_store():
        with Workspace.at(plain.home, plain.repo, pool) as workspace:
            return workspace.store(workspace.place.project)

    first = open_store()
    assert open_store() is first
    first.back_up_daily()
    first.empty_journal()
    next(first.path.parent.glob("backups/*")).replace(first.path)
    assert open_store() is not first
    pool.close()
