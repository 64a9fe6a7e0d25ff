"""What becomes a cell, through the real reader, classifier and store."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hook_plugin.learn.markdown import reply_sentences
from hook_plugin.sources import wording
from hook_plugin.sources.prose import sentences_of, typed_lines
from hook_plugin.store.registry import Registry
from hook_plugin.store.store import Store
from tests.conversations import REJECTED

RULE = "Never commit the generated client, because the release job rebuilds it."
SYMPTOM = "The thumbnails come out sideways for photos from phones."
CAUSE = "Pillow ignores the EXIF orientation tag when it resizes an image"
REMEDY = "call `ImageOps.exif_transpose` before resizing the image"
FIXED_LINE = "image = ImageOps.exif_transpose(image)"
PROPOSAL = (
    "I suggest we keep the carts in Redis instead of process memory, so that they survive a "
    "deploy. Shall I go ahead?"
)


def diagnosis(machine, name="one", **options):
    chat = machine.conversation(name, **options).user(SYMPTOM)
    return chat.assistant(f"I found it. The problem is that {CAUSE}. The fix is to {REMEDY}.")


def fixed(machine, **options):
    chat = diagnosis(machine, **options).edit("thumbs.py", new=FIXED_LINE)
    return chat.assistant("That should work now.")


@pytest.mark.parametrize("setup", ["machine", "plain"])
@pytest.mark.parametrize(
    ("said", "kind"),
    [
        (RULE, "preference"),
        ("We went with RabbitMQ for the order queue, since ops already runs it.", "decision"),
        ("Our staging database is restored from production every Sunday night.", "fact"),
    ],
)
def test_a_lasting_statement_becomes_a_typed_cell(request, setup, said, kind):
    machine = request.getfixturevalue(setup)
    machine.say(said)

    [cell] = machine.cells()
    assert (cell.text, cell.type, cell.said_by) == (said, kind, "user")
    assert 0.5 < cell.salience <= 1


def test_a_constraint_is_lifted_out_of_a_request_with_its_reason(machine):
    constraint = "The kiosks only have Node 16, so we can't use the built-in fetch."
    machine.say(f"Can you add a health check to the uploader? {constraint} Then run the tests.")

    assert machine.texts() == [constraint]


def test_a_rule_is_never_parted_from_its_exception(machine):
    rule = "we always squash on merge, unless it is a release branch."
    machine.say(f"Rebase this onto main and open the pull request; {rule}")

    [text] = machine.texts()
    assert text.endswith(rule)


def test_a_correction_loses_its_lead_in(machine):
    machine.say("No, wait. Actually, always use the shared logger instead of print statements.")

    assert machine.texts() == ["always use the shared logger instead of print statements."]


def test_the_reason_for_a_rejection_is_the_persons_word(machine):
    chat = machine.conversation().user("Regenerate the client.")
    machine.index(chat.tool("Bash", {"command": "git add client"}, REJECTED + RULE, error=True))

    assert [(cell.text, cell.said_by) for cell in machine.cells()] == [(RULE, "user")]


@pytest.mark.parametrize("setup", ["machine", "plain"])
def test_talk_of_the_moment_is_searchable_but_no_cell(request, setup):
    machine = request.getfixturevalue(setup)
    chat = machine.conversation()
    for said in (
        "Rename the helper in cart.py and run the tests.",
        "Should we always use UTC for the receipts?",
        "The checkout page is blank when I click pay.",
        "Don't touch the footer for now.",
        "thanks, that looks great",
        "What does this mean?\n```\nYou must never run migrations as root.\n```",
        "I get this:\nnpm ERR! code EACCES\nnpm ERR! Always run npm as a normal user.",
    ):
        chat.user(said).edit("cart.py").assistant("Done. All 14 tests pass. It should work now.")
    machine.index(chat)

    assert machine.texts() == []
    assert "blank when I click pay" in machine.search("blank checkout page")[0].text


@pytest.mark.parametrize(
    ("response", "kept"),
    [("Yes, go ahead.", True), ("No, leave it as it is.", False), ("What would that cost?", False)],
)
def test_a_proposal_counts_only_once_accepted(machine, response, kept):
    chat = machine.conversation().user("Why do carts vanish?").assistant(PROPOSAL)
    machine.index(chat.user(response))

    agreed = "Keep the carts in Redis instead of process memory, so that they survive a deploy."
    assert [(cell.text, cell.said_by) for cell in machine.cells()] == [(agreed, "agreed")] * kept


@pytest.mark.parametrize(
    "recommended",
    [
        "I recommend Prisma for the data layer, because it has the best migration tooling. "
        "Drizzle is the lighter alternative.",
        "I'd recommend Prisma rather than Drizzle, because it has the best migration tooling.",
    ],
)
def test_picking_another_option_is_no_consent_to_the_proposal(machine, recommended):
    chat = machine.conversation().user("Which ORM should we use?").assistant(recommended)
    machine.index(chat.user("ok, let's go with Drizzle"))

    assert "Which ORM should we use? → let's go with Drizzle" in machine.texts()
    assert not any("Prisma" in text for text in machine.texts())


def test_an_option_picked_by_number_is_the_one_kept(machine):
    second = "Store local time with a timezone column."
    options = f"1. Store timestamps as UTC.\n2. {second}\n\nI recommend storing UTC everywhere."
    chat = machine.conversation().user("How should we store dates?").assistant(options)
    machine.index(chat.user("let's do option 2"))

    assert machine.texts() == [second]


@pytest.mark.parametrize(
    ("heading", "lines"),
    [
        ("Don't:", ["Never use default exports", "No barrel files"]),
        ("Things to avoid:", ["Avoid use default exports", "No barrel files"]),
        ("Don't forget:", ["Use default exports", "No barrel files"]),
        ("The tests don't pass:", ["Use default exports", "No barrel files"]),
    ],
)
def test_a_list_keeps_the_sense_of_its_heading(heading, lines):
    assert typed_lines(f"{heading}\n- Use default exports\n- No barrel files")[1:] == lines


@pytest.mark.parametrize(
    "said",
    [
        "Always indent with tabs in this project. Actually no, scratch that.",
        "Write the error text. It should say: Too short. Never reuse an old password.",
    ],
)
def test_a_rule_that_is_taken_back_or_quoted_is_no_cell(machine, said):
    machine.say(said)

    assert machine.texts() == []


def test_an_exception_in_the_next_sentence_stays_with_its_rule(machine):
    said = "Always run the migrations before the tests. Except on CI."
    machine.say(said)

    assert machine.texts() == [said]


def test_yes_to_a_next_step_is_no_decision(machine):
    chat = machine.conversation().user("Fix the typo.").assistant("Want me to run the tests?")
    machine.index(chat.user("yes please"))

    assert machine.texts() == []


def test_a_chosen_option_keeps_its_question(machine):
    question = "Which currency should the reports use?"
    asked = {"questions": [{"question": question, "options": [{"label": "Euro (Recommended)"}]}]}
    answered = asked | {"answers": {question: "Euro (Recommended)"}}
    chat = machine.conversation().user("Build the reports.")
    machine.index(chat.tool("AskUserQuestion", asked, details=answered))

    assert machine.texts() == [f"{question} → Euro"]


@pytest.mark.parametrize("approved", [True, False])
def test_a_plan_gives_its_approach_if_approved(machine, approved):
    approach = "Store each upload in S3 and keep only its key in the database."
    plan = f"# Plan: Move uploads\n\n## Approach\n\n{approach}\n\n## Steps\n\n1. Run the tests."
    result = "User has approved your plan." if approved else f"{REJECTED}not today"
    chat = machine.conversation().user("Plan the upload change.")
    machine.index(chat.tool("ExitPlanMode", {"plan": plan}, result, error=not approved))

    assert machine.texts() == [f"Move uploads. {approach}"] * approved


def test_a_diagnosis_that_was_acted_on_keeps_cause_and_fix(machine):
    machine.index(fixed(machine))

    [cell] = machine.cells()
    assert (cell.text, cell.type, cell.said_by) == (f"{CAUSE}. Fix: {REMEDY}.", "risk", "assistant")


@pytest.mark.parametrize("worked", [True, False])
def test_a_command_given_with_its_reason_is_kept_if_it_worked(machine, worked):
    remedy = "use `make assets FORCE=1` instead of deleting the cache folder by hand"
    chat = machine.conversation().user("Find a better way to rebuild the assets.")
    chat.assistant(f"The solution is to {remedy}.")
    machine.index(chat.tool("Bash", {"command": "make assets FORCE=1"}, error=not worked))

    assert machine.texts() == [f"U{remedy[1:]}."] * worked


def test_a_diagnosis_waits_for_its_edit(machine):
    chat = diagnosis(machine)
    machine.index(chat)
    assert machine.texts() == []

    machine.index(chat.user("Yes, do that.").edit("thumbs.py", new=FIXED_LINE))
    assert machine.texts() == [f"{CAUSE}. Fix: {REMEDY}."]


def test_a_diagnosis_whose_edit_failed_is_no_cell(machine):
    machine.index(diagnosis(machine).edit("thumbs.py", result="String not found", error=True))

    assert machine.texts() == []


@pytest.mark.parametrize(
    "take_back",
    [
        lambda chat: chat.user("That didn't work, they are still sideways."),
        lambda chat: chat.user("Tidy up the module.").edit("thumbs.py", old=FIXED_LINE),
    ],
    ids=["said to have failed", "edit undone"],
)
def test_a_fix_that_did_not_stay_is_withdrawn(machine, take_back):
    chat = fixed(machine)
    machine.index(chat)
    assert len(machine.cells()) == 1

    machine.index(take_back(chat))
    assert machine.texts() == []


@pytest.mark.parametrize("response", ["That fixed it, thanks.", "it works now", "no more errors"])
def test_a_fix_that_is_confirmed_stays(machine, response):
    machine.index(fixed(machine).user(response))

    assert machine.texts() == [f"{CAUSE}. Fix: {REMEDY}."]


def test_thinking_aloud_is_no_cell(machine):
    machine.say(
        "I was reading through `Ledger` last night and it struck me how much it has grown. "
        "Smaller classes are usually easier to test. Maybe it would split along the currency code."
    )

    assert machine.texts() == []


def test_only_the_last_fix_of_a_problem_is_kept(machine):
    real_cause = "CDN strips the EXIF block from every image before the worker downloads it"
    chat = fixed(machine).user("Still sideways.")
    chat.assistant(f"The real cause is that the {real_cause}.")
    machine.index(chat.edit("upload.py", new="rotate_before_upload(image)"))

    assert machine.texts() == [f"The {real_cause}."]


def test_repeating_a_rule_strengthens_one_cell(machine):
    machine.say(RULE, day="2026-03-02")
    [first] = machine.cells()
    machine.say("Again: never commit the generated client!", "two", day="2026-04-06")

    [cell] = machine.cells()
    assert (cell.id, cell.text, cell.repeats) == (first.id, RULE, 2)
    assert cell.said_at.startswith("2026-04-06")


def test_an_opposite_rule_is_not_a_repeat(machine):
    machine.say("Always squash commits before merging.")
    machine.say("Never squash commits before merging.", "two", day="2026-04-06")

    assert [cell.repeats for cell in machine.cells(history=True)] == [1, 1]


def test_the_assistant_restating_a_cell_does_not_strengthen_it(machine):
    machine.index(fixed(machine, day="2026-03-02"), fixed(machine, name="two", day="2026-04-06"))

    [cell] = machine.cells()
    assert (cell.repeats, cell.said_at[:10]) == (1, "2026-03-02")


def test_only_a_preference_for_all_projects_crosses_over(machine):
    everywhere = "In all my projects, write commit messages in the imperative mood."
    other = machine.root / "code" / "blog"
    other.mkdir()
    machine.say(f"{everywhere}\n{RULE}")

    assert sorted(machine.texts()) == [everywhere, RULE]
    assert machine.texts(other) == [everywhere]


def test_passages_judged_from_words_are_judged_again_with_the_model(plain):
    plain.say(RULE)
    [before] = plain.cells()
    plain.add_model()
    plain.configure("embedder.provider", "local")
    with Registry(plain.home) as registry, Store(plain.home, registry.projects()[0]) as store:
        assert store.passages.count_unjudged(("words",)) == 1
        plain.index()
        assert store.passages.count_unjudged(("", "words")) == 0

    assert [(cell.id, cell.repeats) for cell in plain.cells()] == [(before.id, 1)]


def test_abbreviations_and_code_do_not_end_a_sentence():
    line = "Use a pool, e.g. pgbouncer. Call `a. b` first! Version 1.2 is fine."
    expected = ["Use a pool, e.g. pgbouncer.", "Call `a. b` first!", "Version 1.2 is fine."]
    assert sentences_of(line) == expected


PIECES = ["```", "`", "\n", "\n\n", "\\\n", ". ", '"', "- ", "  ", "# ", ":", "but ", "I ", "。"]
MESSAGES = st.lists(st.sampled_from(PIECES) | st.text(max_size=8), max_size=30).map("".join)


@given(MESSAGES)
def test_splitting_into_sentences_loses_no_character(message):
    assert "".join("".join(sentences_of(message)).split()) == "".join(message.split())


@given(MESSAGES)
def test_any_message_gives_single_lines_that_trimming_never_lengthens(message):
    for line in typed_lines(message) + reply_sentences(message):
        assert line
        assert "\n" not in line
        assert len(wording.persons_words(line)) <= len(line)
