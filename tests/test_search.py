from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hook_plugin import Memory
from hook_plugin.recall import search
from hook_plugin.recall.periods import period_in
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


def talk(machine, name, *prompts, day="2026-03-02"):
    chat = machine.conversation(name, day=day)
    for prompt in prompts:
        chat.user(prompt).assistant("Noted.")
    machine.index(chat)


def sessions(hits):
    return [hit.source.session for hit in hits]


def test_an_exchange_is_lifted_by_a_neighbour_that_holds_the_rest_of_the_query(plain):
    talk(plain, "both", "open the webhook handler", "how long is its timeout?", day="2020-01-01")
    talk(plain, "one", "open the settings page", "how long is that timeout?", day="2020-01-02")
    talk(plain, "other", "open the webhook logs", "how long is the list?", day="2020-01-03")

    assert sessions(plain.search("webhook timeout"))[:2] == ["both", "both"]


def test_a_neighbour_of_a_match_is_not_itself_a_match(plain):
    talk(plain, "one", "open the webhook handler", "is the kiln hot?")

    assert len(plain.search("webhook")) == 1


def test_of_like_passages_the_one_whose_conversation_is_on_the_subject_wins(machine):
    between = ["ok, go on", "thanks, next"]
    talk(machine, "billing", "clients got their invoices twice", *between, "why does job 1 fail?")
    talk(machine, "styles", "the sidebar flickers", *between, "why does the job fail?")

    hits = machine.search("job fails and customers are billed two times")

    assert sessions(hit for hit in hits if "job" in hit.text) == ["billing", "styles"]


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("on 7 May 2025", "2025-05-07", "2025-05-07"),
        ("the 7th of May, 2025?", "2025-05-07", "2025-05-07"),
        ("Sept. 7, 2025", "2025-09-07", "2025-09-07"),
        ("2025-05-07.", "2025-05-07", "2025-05-07"),
        ("on 7 may", "2026-05-07", "2026-05-07"),
        ("Feb 29th", "2024-02-29", "2024-02-29"),
        ("February 2024", "2024-02-01", "2024-02-29"),
        ("in march", "2026-03-01", "2026-03-31"),
        ("during 2025", "2025-01-01", "2025-12-31"),
        ("yesterday's", "2026-06-09", "2026-06-09"),
        ("three days ago", "2026-06-07", "2026-06-07"),
        ("last Wednesday", "2026-06-03", "2026-06-03"),
        ("last week", "2026-06-01", "2026-06-07"),
        ("this month", "2026-06-01", "2026-06-30"),
        ("6 months ago", "2025-12-01", "2025-12-31"),
    ],
)
def test_a_query_can_name_a_time(words, first, last):
    period = period_in(f"the outage {words}", date(2026, 6, 10))

    assert max(period.spans) == (date.fromisoformat(first), date.fromisoformat(last))
    assert "outage" in period.rest


@pytest.mark.parametrize(
    "query",
    [
        "step 2 may fail",
        "this may hang",
        "listen on port 2024",
        "Visual Studio 2022",
        "logs/2025-05-07.txt",
        "api-2025-05-07",
        "2025-13-45",
        "31 June",
        "3 decimals",
        "date.today()",
        "May 1 ok, May 2 ok, May 3 ok, May 4 failed",
    ],
)
def test_what_only_looks_like_a_time_is_not_one(query):
    assert period_in(query, date(2026, 6, 10)) is None


@pytest.fixture
def outages(plain):
    talk(plain, "january", "what caused the queue outage?", day="2020-01-15")
    talk(plain, "march", "what caused the long cache outage at the shop?", day="2020-03-15")
    talk(plain, "june", "what caused the disk outage?", day="2020-06-15")
    return plain


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("outage", "june"),
        ("outage in March 2020", "march"),
        ("outage on 12 March 2020", "march"),
        ("outage before February 2020", "january"),
        ("cache outage in June 2021", "march"),
    ],
)
def test_a_named_time_favours_what_was_said_then_or_soon_after(outages, query, first):
    assert sessions(outages.search(query))[0] == first


def test_a_time_alone_finds_what_was_said_then(outages):
    assert sessions(outages.search("what did we work on in March 2020?")) == ["march"]
    assert sessions(outages.search("2020-06")) == ["june"]


def test_a_time_does_not_make_another_subject_match(outages):
    assert outages.search("banana bread in March 2020") == []


def test_a_named_time_reaches_past_better_matches_from_other_times(outages, monkeypatch):
    talk(outages, "noise", *(f"outage {number}" for number in range(6)), day="2021-01-01")
    monkeypatch.setattr(search, "_CANDIDATES", 4)

    assert sessions(outages.search("outage in March 2020", limit=1)) == ["march"]


def test_a_pasted_trace_is_searched_by_its_start(plain):
    plain.say("is the kiln hot?")

    assert plain.search("kiln " + "traceback " * 5000)
