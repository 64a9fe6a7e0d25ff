"""Search and topics with an embedder behind a provider."""

from array import array

import pytest

from hook_plugin.learn import metered
from hook_plugin.providers.embedder import DEFAULT_MODEL, Model
from tests.conftest import eventually
from tests.conversations import OTHER_RULE, RULE
from tests.services import Service

BY_MEANING = "time zone of dates"


@pytest.fixture
def hosted(plain, model_folder, monkeypatch):
    """A real model, with its cosines crowded near 0.8 as some services' are."""
    monkeypatch.setattr(metered, "_BACKOFF_SECONDS", 0)
    embedder = Model(DEFAULT_MODEL, model_folder).load()
    with Service("openai") as service:
        service.embed = lambda text: [2.0, *array("f", embedder.embed(text))]
        plain.use("embedder", service)
        yield service


def sent(service):
    return [text for request in service.requests for text in request.texts]


def test_thresholds_follow_the_models_own_cosines(plain, hosted):
    lockfile = "Always commit the pnpm lockfile with any change of dependencies."
    plain.say(f"{RULE}\n\n{OTHER_RULE}\n\n{lockfile}")

    topics = {cell.text: cell.topic for cell in plain.cells()}

    assert topics[RULE] == topics[lockfile] != topics[OTHER_RULE]
    assert plain.search(BY_MEANING, detail="summary")[0].text == OTHER_RULE
    assert plain.search("recipe for sourdough bread") == []


def test_no_text_is_paid_for_twice_and_status_costs_nothing(plain, hosted):
    plain.say(RULE)
    plain.say(OTHER_RULE, "two")
    plain.index()
    report = plain.json("status")

    assert len(sent(hosted)) == len(set(sent(hosted)))
    assert report["embedder"]["tokens_used"] == sum(each.tokens for each in hosted.requests)
    assert (report["search"]["mode"], report["search"]["vectors_pending"]) == ("hybrid", 0)


@pytest.mark.parametrize("obstacle", ["cap", "outage"])
def test_keywords_serve_while_it_must_wait(plain, hosted, obstacle):
    plain.configure("embedder.daily_tokens", 0 if obstacle == "cap" else None)
    hosted.outage = "server_error" if obstacle == "outage" else None

    assert "embedder" in plain.say(OTHER_RULE).waiting
    assert plain.search("timestamps")[0].text == OTHER_RULE
    assert plain.json("status")["search"]["vectors_pending"] == 2

    plain.configure("embedder.daily_tokens", None)
    hosted.outage = None
    assert plain.index().waiting == {}
    assert plain.search(BY_MEANING)[0].text == OTHER_RULE


def test_a_query_is_scrubbed_before_it_is_sent(plain, hosted):
    plain.say(RULE)

    plain.search("why does password=hunter2hunter2 fail")

    assert sent(hosted)[-1] == "why does password=[redacted] fail"


def test_another_model_under_the_same_name_is_reported(plain, hosted):
    plain.say(RULE)
    hosted.embed = lambda text: [1.0, len(text)]

    assert "embedder.model" in plain.say(OTHER_RULE, "two").waiting["embedder"]
    assert plain.search("pnpm")[0].text == RULE

    plain.configure("embedder.model", "another")
    assert plain.index().waiting == {}


def test_the_daemon_embeds_and_files_a_capture(installed, hosted):
    chat = installed.conversation().user(OTHER_RULE)
    chat.save()

    installed.hook("Stop", chat)

    assert eventually(installed.topics)[0].cells == 1
    assert installed.search(BY_MEANING)[0].text == OTHER_RULE


def test_one_text_that_is_rejected_is_skipped_but_not_all(plain, hosted):
    too_long = (400, {"error": {"message": "This input is too long."}}, {})
    hosted.outage = too_long
    assert "rejected" in plain.say(RULE).waiting["embedder"]

    hosted.outage, hosted.faults = None, [None, too_long, too_long]
    assert plain.index().waiting == {}
    assert plain.json("status")["search"]["vectors_pending"] == 0
