from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hook_plugin import Memory
from hook_plugin.recall.search import EXCERPT_CHARS, excerpt
from tests.conftest import make_repository

TEXTS = [
    "why does foo-bar hang?",
    "look at src/billing/tax.py please",
    "we can't reproduce it",
    "rename load_user_profile for me",
    "where is parseHTTPResponse called?",
    "请检查数据库连接池的配置",
    "把redis缓存清掉",
    "ログインの画面を直して",
    "is the café near the office?",
    "what about the bar chart for foo?",
]


@pytest.fixture
def filled(plain):
    chat = plain.conversation()
    for text in TEXTS:
        chat.user(text)
    plain.index(chat)
    return plain


def test_punctuation_identifiers_and_cjk_work_with_vectors_off(filled):
    expected = {
        "foo-bar": 0,
        "billing/tax.py": 1,
        "tax.py": 1,
        "can't": 2,
        "can’t": 2,
        "user_profile": 3,
        "profile": 3,
        "loadUserProfile": 3,
        "http response": 4,
        "parsehttpresponse": 4,
        "连接": 5,
        "池": 5,
        "redis": 6,
        "缓存": 6,
        "画面": 7,
        "cafe": 8,
        "NEAR(": 8,
        '"reproducing': 2,
    }
    for query, at in expected.items():
        assert TEXTS[at] in filled.search(query)[0].text, query


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(
    st.text() | st.lists(st.sampled_from([*'"*^:(){}-+\0', " OR ", " NOT ", "foo"])).map("".join)
)
def test_no_query_is_syntax(filled, query):
    assert all(hit.score > 0 for hit in filled.search(query))


def test_finds_by_meaning_and_is_silent_on_other_subjects(machine):
    machine.say("Customers are billed on the first day of each month.")
    machine.say("the sidebar flickers when I scroll", "two")

    assert "billed" in machine.search("when do invoices go out to clients")[0].text
    assert machine.search("recipe for banana bread") == []


def test_an_old_decision_outranks_recent_chatter(machine):
    decision = "We decided to store sessions in Redis, because Postgres locks were too slow."
    machine.say(decision, "old", day="2019-01-01")
    for number, text in enumerate(["are sessions down?", "restart redis", "show me the sessions"]):
        machine.say(text, f"new{number}", day=date.today().isoformat())

    assert [hit.text for hit in machine.search("where do we store sessions", limit=1)] == [decision]


def test_of_equal_passages_the_newer_wins_before_the_cut(plain):
    plain.say("check the exporter logs for monday", "old", day="2020-01-01")
    plain.say("check the exporter logs for friday", "new", day=date.today().isoformat())

    assert "friday" in plain.search("exporter logs", limit=1)[0].text


def test_near_duplicates_are_given_once_but_other_values_are_not_duplicates(plain):
    for day, text in enumerate(["is port 8080 open?", "Is port 8080 open", "is port 8081 open?"]):
        plain.say(text, f"chat{day}", day=f"2026-03-0{day + 1}")

    assert len(plain.search("port open")) == 2


def test_a_long_passage_is_found_and_shown_by_its_far_end(machine):
    filler = " ".join(f"Step {number} went as planned." for number in range(400))
    ending = "The giraffe enclosure needs a taller fence, say the keepers. " * 15
    machine.index(machine.conversation().user("report?").assistant(f"{filler} {ending}"))

    for query in ("giraffe", "zoo animal barrier height"):
        [hit] = machine.search(query)
        assert ending[:60] in hit.text
        assert len(hit.text) < EXCERPT_CHARS + 50


def test_projects_are_apart_unless_asked(plain):
    other = make_repository(plain.root / "other")
    plain.say("is the kiln hot?", cwd=other)

    assert plain.search("kiln") == []
    assert [hit.project for hit in plain.search("kiln", all_projects=True)] == [str(other)]


def test_source_and_detail_narrow_the_results(plain):
    plain.say("Add a footer. We always use pnpm in this repo, because npm breaks the lockfile.")

    assert {hit.kind for hit in plain.search("pnpm")} == {"cell", "passage"}
    assert {hit.kind for hit in plain.search("pnpm", detail="summary")} == {"cell"}
    assert plain.search("pnpm", source="commit") == []


def test_without_the_model_keywords_serve_and_vectors_come_later(bare_machine, monkeypatch):
    machine = bare_machine
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(machine.root / "empty cache"))
    chat = machine.conversation().user("Customers are billed on the first day of each month.")
    assert "working from keywords" in machine.run("index", chat.save()).stderr
    assert machine.search("billed")
    assert machine.search("when do invoices go out to clients") == []
    assert "keywords only" in machine.run("status").stdout

    machine.add_model()
    machine.run("index")

    assert machine.search("when do invoices go out to clients")
    search = machine.json("status")["search"]
    assert (search["mode"], search["vectors_pending"]) == ("hybrid", 0)


def test_a_damaged_model_is_reported_and_keywords_serve(plain):
    folder = plain.root / "model"
    folder.mkdir()
    for name in ("model.onnx", "tokenizer.json"):
        (folder / name).write_text("damaged")
    plain.configure("embedder.provider", "local")
    plain.configure("embedder.model", str(folder))
    plain.say("is the kiln hot?")

    with Memory.open() as memory:
        assert memory.search("kiln")
    assert "does not load" in plain.json("status")["search"]["problem"]


def test_vectors_of_another_model_are_not_compared_and_get_replaced(machine):
    machine.say("Customers are billed on the first day of each month.")
    machine.configure("embedder.model", str(machine.model_folder))
    assert machine.search("when do invoices go out to clients") == []

    machine.index()

    assert machine.search("when do invoices go out to clients")


@pytest.mark.parametrize("before", [0, 30, 137, 250, 300])
def test_an_excerpt_holds_the_match_wherever_it_is(before):
    text = "word " * before + "kilns crack " + "word " * (300 - before)

    shown = excerpt(text, ["cracked", "kiln"], None, 700)

    assert "kilns crack" in shown
    assert len(shown) <= 700
