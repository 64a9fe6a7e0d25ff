"""Topics, their summaries and two-tier search, with no LLM."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hook_plugin.learn import calibration
from hook_plugin.learn.naming import key_of, name_for
from hook_plugin.providers.embedder import DEFAULT_MODEL, Model

MIGRATIONS = [
    "Always write database migrations by hand.",
    "Database migrations must never drop a column in the same release.",
    "We decided that database migrations run in one transaction.",
    "Our database migrations time out after 30 seconds.",
    "Never edit database migrations once they are merged.",
]
LONGER_TIMEOUT = "Our database migrations now time out after 90 seconds."
BUTTONS = "We always use sentence case for button labels."


def tell(machine, *texts, month=1):
    for text in texts:
        day = f"2026-{month:02}-{MIGRATIONS.index(text) + 1 if text in MIGRATIONS else 20:02}"
        machine.say(text, name=f"{day}-{len(text)}", day=day)


def migrations(machine):
    [topic] = [each for each in machine.topics() if each.topic == "Database migrations"]
    return topic


@pytest.mark.parametrize("which", ["machine", "plain"])
def test_related_cells_share_a_topic_with_a_plain_name(request, which):
    machine = request.getfixturevalue(which)
    tell(machine, *MIGRATIONS[:3], BUTTONS)

    topics = {cell.text: cell.topic for cell in machine.cells()}

    assert {topics[text] for text in MIGRATIONS[:3]} == {"Database migrations"}
    assert topics[BUTTONS] in ("Button labels", "Sentence case")


@pytest.mark.parametrize(
    ("texts", "name"),
    [
        (["Expired coupons are deleted every night."], "Expired coupons"),
        (["Never commit the generated protobuf files."], "Generated protobuf files"),
        (["We use pnpm here.", "Run pnpm with --frozen-lockfile in CI."], "Pnpm"),
        (["We moved from Heroku to Fly.io."], "Fly.io"),
        (["iOS builds need Xcode 16."], "iOS builds"),
    ],
)
def test_names(texts, name):
    assert name_for(texts).lower() == name.lower()


@given(st.text(min_size=1).filter(str.split))
def test_any_text_gets_a_short_name(text):
    assert 0 < len(name_for([text])) <= 40


def test_spellings_of_one_name_are_one_key():
    assert (
        len({key_of(name) for name in ("Retry policies", "the retry_policy", "RETRY-POLICY")}) == 1
    )
    assert key_of("Staging") != key_of("Production")


def test_the_fifth_cell_brings_a_summary(machine):
    tell(machine, *MIGRATIONS[:4])
    assert migrations(machine).text == ""

    tell(machine, MIGRATIONS[4])

    assert migrations(machine).text == " ".join(reversed(MIGRATIONS))


def test_a_retired_cell_leaves_the_summary_and_returns_when_restored(machine):
    tell(machine, *MIGRATIONS)
    tell(machine, LONGER_TIMEOUT, month=2)

    assert migrations(machine).text.startswith(LONGER_TIMEOUT)
    assert "30 seconds" not in migrations(machine).text

    machine.run("restore", next(cell.id for cell in machine.cells(history=True) if cell.successor))
    assert "30 seconds" in migrations(machine).text


def test_a_summary_stays_under_150_words(plain):
    for number in range(16):
        rule = f"Billing export {number} must always keep its invoice totals for the yearly audits."
        plain.say(rule, name=f"n{number}", day=f"2026-01-{number + 1:02}")
    plain.run("consolidate")

    [topic] = plain.topics()
    assert 130 < len(topic.text.split()) < 150
    assert "export 15" in topic.text


def test_consolidate_does_it_now_and_topics_lists_them(machine):
    tell(machine, *MIGRATIONS[:2], BUTTONS)
    assert "hookmem consolidate" in machine.run("topics").stdout

    assert len(machine.json("consolidate")["results"]) == 2
    assert machine.json("consolidate")["results"] == []
    listed = machine.json("topics")["results"]
    assert [(each["kind"], each["cells"], each["text"]) for each in listed] == [
        ("topic", 1, BUTTONS),
        ("topic", 2, f"{MIGRATIONS[1]} {MIGRATIONS[0]}"),
    ]
    members = machine.json("show", listed[1]["id"][:7])["members"]
    assert [cell["text"] for cell in members] == MIGRATIONS[1::-1]


def test_search_gives_summaries_and_then_the_rest(machine):
    tell(machine, *MIGRATIONS, BUTTONS)

    full = machine.search("database migrations")

    assert [item.kind for item in full[:2]] == ["topic", "cell"]
    assert [item.id for item in machine.search("migrations", detail="summary")] == [full[0].id]
    assert [item.text for item in machine.search("button labels", detail="summary")] == [BUTTONS]


def test_search_gives_at_most_three_summaries(plain):
    subjects = ["paper invoices", "video thumbnails", "hashed passwords", "nightly backups"]
    for number, subject in enumerate(subjects):
        plain.say(
            f"All {subject} must always be in Zurich.", name=subject, day=f"2026-01-0{number + 1}"
        )
    plain.run("consolidate")
    assert len(plain.topics()) == 4

    assert [item.kind for item in plain.search("Zurich")][:4] == ["topic"] * 3 + ["cell"]


def test_the_default_model_is_its_own_yardstick(model_folder):
    embedder = Model(DEFAULT_MODEL, model_folder).load()

    scale = calibration.scale_of(list(embedder.embed_all(calibration.SENTENCES)))

    assert scale(calibration.JOINS_TOPIC) == pytest.approx(calibration.JOINS_TOPIC, abs=0.02)


def test_a_topic_stops_growing_when_it_is_full(plain):
    plain.note(
        "a.md", "\n".join(f"- Never restart the billing worker on host{n}." for n in range(130))
    )

    plain.search("worker")
    plain.index()

    assert sorted(topic.cells for topic in plain.topics()) == [30, 100]
