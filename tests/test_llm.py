"""What an LLM is sent, and what becomes of its replies."""

import json

import pytest
from hypothesis import given as any_of
from hypothesis import strategies as st

from hook_plugin.calls import Reply
from hook_plugin.learn.llm.excerpts import MAX_REQUEST_BYTES
from hook_plugin.learn.llm.replies import BadReply, proposed_cells
from tests.conversations import OTHER_RULE, REJECTED, RULE
from tests.replies import cell, cells, given, known_id, nothing, passages_sent

REWORDED = "The project uses pnpm, since npm would rewrite the lockfile."
QUESTION = "Which queue do the imports go through?"
DIAGNOSIS = "The root cause is that the cache key leaves out the locale, so pages get mixed up."


def diagnosed(machine):
    chat = machine.conversation().user(
        "The French site shows English pages since yesterday, can you fix it?"
    )
    return chat.assistant(DIAGNOSIS).edit("cache.py").assistant("Done.")


def parsed(text):
    return [each.statement for each in proposed_cells(Reply(text), ["p1", "p2"], ["c1"]).cells]


@pytest.mark.parametrize(
    "wrapping",
    [
        "%s",
        "```json\n%s\n```",
        'Sure! In the form {"cells": []} you asked for [1]:\n%s\nAnything {else}?',
        '<think>Perhaps {"cells": [{"text": "A first thought."}]}</think>%s',
    ],
)
def test_json_is_found_among_prose(wrapping):
    assert [each.text for each in parsed(wrapping % cells(cell(RULE)))] == [RULE]


def test_a_bare_list_will_do():
    assert [each.text for each in parsed(json.dumps([cell(RULE)]))] == [RULE]
    assert parsed("[]") == []


@pytest.mark.parametrize(
    "text", ["", "You have hit your limit.", "{}", '{"cells": 3}', cells(cell(RULE))[:-20]]
)
def test_anything_else_is_no_reply(text):
    with pytest.raises(BadReply):
        parsed(text)


def test_fields_are_put_right_or_the_cell_is_dropped():
    reply = cells(
        cell(RULE, type="insight", salience=7, replaces=["c1", "c9", 4]),
        cell(OTHER_RULE, type=None, salience=-1, replaces="c1"),
        cell("The token is ghp_" + "a1B2" * 9 + " for releases.", salience="high"),
        cell("  "),
        cell(None),
        cell(REWORDED, passage="p7"),
        "text",
    )

    found = proposed_cells(Reply(reply), ["p1", "p2"], ["c1"]).cells

    assert [(each.statement.type, each.statement.salience, each.replaces) for each in found] == [
        ("fact", 1, ("c1",)),
        ("fact", 0, ("c1",)),
        ("decision", 0.6, ()),
    ]
    assert found[2].statement.text == "The token is [redacted] for releases."


JSON = st.recursive(
    st.none() | st.floats() | st.integers() | st.text() | st.sampled_from(["p1", "c1", RULE]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from([*cell(""), "cells"]), inner),
)


@any_of(st.text(), JSON, JSON)
def test_no_reply_gives_a_bad_cell(prose, value, field):
    for reply in (prose + json.dumps(value), cells(cell(RULE, salience=field, topic=field), value)):
        try:
            found = parsed(reply)
        except BadReply:
            continue
        assert all(each.text and 0 <= each.salience <= 1 for each in found)


def test_its_cell_takes_the_place_of_the_draft_with_id_and_pin(plain, llm):
    llm.outage = "server_error"
    plain.say(RULE)
    [draft] = plain.cells()
    plain.run("pin", draft.id)

    llm.outage, llm.answer = None, lambda _: cells(cell(REWORDED, topic="Package manager"))
    plain.index()

    [made] = plain.cells()
    assert (made.id, made.text, made.topic) == (draft.id, REWORDED, "Package manager")
    assert (made.pinned, made.repeats, made.type) == (True, 1, "decision")
    assert RULE in plain.json("show", made.id)["passage"]["text"]


def test_saying_it_again_in_the_first_words_still_makes_one_cell(plain, llm):
    llm.answer = lambda _: cells(cell(REWORDED))
    plain.say(RULE)
    llm.answer = nothing
    plain.say(RULE, "two", day="2026-04-01")

    assert [(each.text, each.repeats) for each in plain.cells()] == [(REWORDED, 2)]


def test_an_empty_reply_is_a_success_that_only_the_persons_rule_outlives(plain, llm):
    llm.outage = "server_error"
    plain.index(diagnosed(plain).user(RULE))
    assert {each.said_by for each in plain.cells()} == {"user", "assistant"}

    llm.outage = None
    plain.index()

    assert plain.texts() == [RULE]
    status = plain.json("status")["llm"]
    assert (status["backlog"], status["stalled_since"]) == (0, None)
    assert status["last_success_at"]


def test_a_rule_that_the_reply_passes_over_stays_beside_its_cells(plain, llm):
    llm.answer = lambda _: cells(cell("Staging always runs on port 8081."))

    plain.say("Production always uses port 8080.\nStaging always uses port 8081.")

    assert sorted(plain.texts()) == [
        "Production always uses port 8080.",
        "Staging always runs on port 8081.",
    ]


def test_nothing_is_sent_twice_even_when_an_exchange_grows(plain, llm):
    chat = plain.conversation().user(QUESTION).assistant("Let me look.")
    plain.index(chat)
    plain.index(chat)
    plain.index(chat.edit("notes.md"))
    plain.index(chat.assistant("The slow one.").user("Thanks."))

    assert passages_sent(llm) == [
        f"User: {QUESTION}\n\nAssistant: Let me look.",
        "Assistant: The slow one.",
        "User: Thanks.",
    ]


def test_requests_are_bounded_and_hold_no_secret_or_tool_output(plain, llm):
    chat = plain.conversation().user("My password=hunter2hunter2 and <private>my diary</private>")
    chat.tool("Bash", {"command": "cat notes"}, result="zebra")
    for number in range(30):
        chat.user(f"Step {number}. " + "很长的文字 " * 3000).assistant("word " * 4000)

    plain.index(chat)

    for request in llm.requests:
        sent = "".join(each["text"] for each in given(request)["passages"])
        assert len(sent.encode()) <= MAX_REQUEST_BYTES
        assert not any(word in request.text for word in ("hunter2", "diary", "zebra"))
    assert all(f"Step {number}." in "".join(passages_sent(llm)) for number in range(30))


def replacing(text, words, **fields):
    return lambda request: cells(cell(text, replaces=[known_id(request, words)], **fields))


def test_it_is_shown_topics_and_near_cells_and_can_replace_one(plain, llm):
    llm.answer = lambda _: cells(cell(REWORDED, topic="Package manager"))
    plain.say(RULE)
    llm.answer = replacing("Bun installs the packages.", "pnpm", topic="package-managers")

    plain.say("is bun faster than pnpm? ok, bun installs the packages", "two", day="2026-04-01")

    assert given(llm.requests[1])["topics"] == ["Package manager"]
    assert plain.statuses() == {REWORDED: "superseded", "Bun installs the packages.": "current"}
    assert {each.topic for each in plain.cells(history=True)} == {"Package manager"}


def test_an_older_conversation_cannot_replace_a_newer_one(plain, llm):
    plain.say(RULE, day="2026-04-01")
    llm.answer = replacing("Bun installs the packages.", "pnpm")

    plain.say("bun installs the packages, what about pnpm?", "two", day="2026-01-01")

    assert plain.statuses() == {RULE: "current", "Bun installs the packages.": "superseded"}


@pytest.mark.parametrize("claim", ["assistant", "user", "agreed"])
def test_an_assistants_guess_never_retires_a_rule_whoever_is_named(plain, llm, claim):
    plain.say(RULE)
    guess = "The repo probably uses yarn workspaces."
    llm.answer = replacing(guess, "pnpm", said_by=claim)
    chat = plain.conversation("two", day="2026-04-01").user("Does the repo use yarn or pnpm?")

    plain.index(chat.assistant(guess))

    assert [(each.text, each.said_by) for each in plain.cells()] == [
        (guess, "assistant"),
        (RULE, "user"),
    ]


def test_a_change_of_mind_within_one_request(plain, llm):
    final = "Bun installs the packages, in place of pnpm."
    llm.answer = lambda _: cells(cell(final, passage="p2", replaces=["d1"]))
    chat = plain.conversation().user(RULE).assistant("Noted.")

    plain.index(chat.user("hmm, scratch that, bun installs the packages"))

    assert plain.texts() == [final]


def test_a_restored_cell_stays_so_when_the_llm_catches_up(plain, llm):
    old, new = "Staging always uses port 8080.", "Staging now uses port 8081."
    llm.outage = "server_error"
    plain.say(old)
    plain.say(new, "two", day="2026-04-01")
    plain.run("restore", next(each.id for each in plain.cells(history=True) if each.successor))

    def answer(request):
        if old in given(request)["passages"][0]["text"]:
            return cells(cell("The staging port is 8080."))
        return replacing("The staging port is 8081.", "8080")(request)

    llm.outage, llm.answer = None, answer
    plain.index()

    assert plain.texts() == ["The staging port is 8081.", "The staging port is 8080."]


def test_it_can_finish_a_task(plain, llm):
    task = "The changelog page needs pagination."
    llm.answer = lambda _: cells(cell(task, type="task"))
    plain.say("changelog page: pagination?")
    llm.answer = lambda request: cells(
        finished=[{"task": known_id(request, task), "passage": "p1"}]
    )

    plain.say("what about the changelog?", "two", day="2026-04-01")
    assert plain.statuses() == {task: "current"}

    plain.index(plain.conversation("three", day="2026-05-01").user("changelog?").edit("log.html"))
    assert plain.statuses() == {task: "done"}


def test_a_rewind_takes_its_cells_too(plain, llm):
    llm.answer = lambda _: cells(cell(REWORDED, passage="p2"))
    chat = plain.conversation().user("Hello").assistant("Hello.")
    fork = chat.tip
    plain.index(chat.user(RULE))
    assert plain.texts() == [REWORDED]

    llm.answer, chat.tip = nothing, fork
    plain.index(chat.user("Show me the logs."))

    assert plain.cells(history=True) == plain.topics() == []


def test_a_passage_that_is_refused_is_set_aside_alone(plain, llm):
    def answer(request):
        llm.faults = []
        return cells()

    llm.answer, llm.faults = answer, ["refusal"] * 3
    chat = plain.conversation()
    for text in (RULE, "second thing", "third thing", "fourth thing"):
        chat.user(text).assistant("Noted.")

    plain.index(chat)
    requests = len(llm.requests)
    plain.index()

    status = plain.json("status")["llm"]
    assert (status["backlog"], status["set_aside"]) == (0, {"the model refused it": 1})
    assert plain.texts() == [RULE]
    assert len(llm.requests) == requests


def test_a_reply_that_is_cut_off_gets_more_room_once(plain, llm):
    llm.answer, llm.faults = lambda _: cells(cell(REWORDED)), ["cut_off"]

    plain.say(RULE)

    assert llm.requests[1].limit > llm.requests[0].limit
    assert plain.texts() == [REWORDED]


def test_a_model_that_talks_nonsense_is_paused_and_loses_nothing(plain, llm):
    llm.answer = lambda _: "You have reached your limit."
    chats = [plain.conversation(f"n{number}").user(f"question {number}") for number in range(9)]

    report = plain.index(*chats, diagnosed(plain))

    assert len(llm.requests) == 3
    assert "llm.model" in report.waiting["llm"]
    assert len(plain.cells()) == 1
    llm.answer = nothing
    assert plain.index().llm_passages == 10


def summarising(summary):
    facts = ["Thumbnails are 320 pixels wide.", "Thumbnails are stored as WebP."]

    def answer(request):
        if "passages" in given(request):
            return cells(*(cell(text, topic="Thumbnails") for text in facts))
        return json.dumps({"summary": summary})

    return answer


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("They are WebP, 320 pixels wide.", "They are WebP, 320 pixels wide."),
        ("They are WebP. They are 640 wide.", "They are WebP. Thumbnails are 320 pixels wide."),
        ("It is 320 wide. " + "And so on " * 60, "It is 320 wide."),
    ],
)
def test_its_summary_keeps_exact_values_and_its_length(plain, llm, written, kept):
    llm.answer = summarising(written)
    plain.say("how do thumbnails work?")

    assert [each["text"] for each in plain.json("consolidate")["results"]] == [kept]
    requests = len(llm.requests)
    plain.run("consolidate")
    assert len(llm.requests) == requests


def test_an_extractive_summary_serves_until_the_llm_is_back(plain, llm):
    llm.answer = summarising("They are WebP, 320 pixels wide.")
    plain.say("how do thumbnails work?")
    llm.outage = "quota"

    assert "quota" in plain.run("consolidate").stderr
    assert "Thumbnails are stored as WebP." in plain.topics()[0].text

    llm.outage = None
    plain.index()
    assert plain.topics()[0].text == "They are WebP, 320 pixels wide."


@pytest.mark.parametrize("named", [[], ["d1"]])
@pytest.mark.parametrize(
    ("rule", "reply"),
    [
        ("Never run migrations against the production database.", "The database is on RDS."),
        ("Always lint before you commit, and never force-push to main.", "Lint before a commit."),
        ("Never use npm in this repo.", "Use npm in this repo."),
        ("In all my projects, always write commits in English.", "Acme commits are in English."),
    ],
)
def test_no_reply_can_lose_a_part_of_the_persons_rule(plain, llm, rule, reply, named):
    llm.answer = lambda _: cells(cell(reply, rewords=named))

    plain.say(rule)

    assert rule in plain.texts()
    assert "Use npm in this repo." not in plain.texts()
    assert set(plain.texts(plain.root)) <= {rule}


def test_a_rewording_that_is_named_may_use_other_words_but_makes_no_task(plain, llm):
    llm.answer = lambda _: cells(cell("The timeout is 30 seconds.", rewords=["d1"], type="task"))

    plain.say("Always keep the request timeout at 30000 ms.")

    assert [(each.text, each.type) for each in plain.cells()] == [
        ("The timeout is 30 seconds.", "preference")
    ]


@pytest.mark.parametrize("value", ["9090", "default"])
@pytest.mark.parametrize("go_ahead", [False, True])
def test_a_guess_that_answers_an_order_retires_nothing(plain, llm, value, go_ahead):
    rule = "Staging always uses port 8080."
    plain.say(rule)
    llm.answer = replacing(f"Staging uses port {value}.", "8080")
    chat = plain.conversation("two", day="2026-04-01").user("Check which port staging uses.")
    chat.assistant(f"My guess is {value}. Shall I look at the logs?")

    plain.index(chat.user("Yes, go ahead.") if go_ahead else chat)

    assert plain.statuses()[rule] == "current"


def test_a_correction_within_one_exchange(plain, llm):
    llm.answer = lambda _: cells(cell("Staging uses port 8081.", replaces=["d1"]))
    chat = plain.conversation().user("Staging always uses port 8080.")

    plain.index(chat.edit("app.yml", result=f"{REJECTED}no, make staging 8081", error=True))

    assert plain.texts() == ["Staging uses port 8081."]


def test_a_cell_that_names_no_passage_of_ours_costs_no_draft(plain, llm):
    llm.answer = lambda _: cells(cell("The cache key lacks the locale.", passage="p9"))

    plain.index(diagnosed(plain))

    assert [each.said_by for each in plain.cells()] == ["assistant"]
    assert "lacks" not in plain.texts()[0]


def test_a_topic_is_not_named_after_what_was_replaced(plain, llm):
    llm.answer = lambda _: cells(cell("The app is deployed on Heroku.", topic="Heroku"))
    plain.say("the app is deployed on heroku")
    llm.answer = lambda _: cells(cell("The app is deployed on Fly.io.", topic="Hosting"))

    plain.say("the app is deployed on fly.io", "two", day="2026-04-01")

    assert [topic.topic for topic in plain.topics()] == ["Hosting"]
