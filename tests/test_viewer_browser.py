"""The viewer in Chromium. One journey, since each test could get a worker and a browser."""

import os
import shutil
import time

import pytest
from playwright.sync_api import expect, sync_playwright

from hook_plugin.memory.browsing import PAGE_SIZE
from hook_plugin.store.ledger import DAY_SECONDS
from hook_plugin.store.registry import Registry
from tests.conftest import make_repository
from tests.conversations import RULE
from tests.repositories import commit
from tests.viewing import viewing

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
NEEDS_TOOLS = "HOOKMEM_TESTS_NEED_TOOLS" in os.environ
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]

MARKUP = "Never put <img src=x onerror=alert(1)> or </textarea><b>bold</b> in a title."
RETRIES = "The client gives up after `MAX_RETRIES = 7` attempts."
TIMEOUT = "Uploads stop after `UPLOAD_SECONDS = 30` seconds."

expect.set_options(timeout=30_000)


@pytest.fixture
def page():
    if not CHROMIUM:
        (pytest.fail if NEEDS_TOOLS else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        yield browser.new_page(color_scheme="light")
        browser.close()


@pytest.fixture
def shop(plain):
    commit(plain.repo, "wip", {"net.py": "MAX_RETRIES = 7\nUPLOAD_SECONDS = 30\n"})
    plain.say(RULE)
    old = plain.remember("Invoices are exported as CSV.")
    plain.remember("Invoices are exported as Parquet.", replaces=old.id)
    for text in (MARKUP, RETRIES, TIMEOUT):
        plain.remember(text)
    commit(plain.repo, "wip", {"net.py": "MAX_RETRIES = 9\nUPLOAD_SECONDS = 60\n"})
    plain.run("consolidate")
    plain.event("SessionStart", source="startup")

    blog = make_repository(plain.root / "code" / "blog")
    chat = plain.conversation("blog", cwd=blog)
    for number in range(PAGE_SIZE + 2):
        chat.user(f"We always run `job{number}` on port {8000 + number}.").assistant("Noted.")
    plain.index(chat)
    with Registry(plain.home) as registry:
        for days_ago, tokens in ((0, 1_500), (3, 90_000), (45, 7)):
            sql = "INSERT INTO spending (service, at, tokens) VALUES ('llm', ?, ?)"
            registry.run(sql, time.time() - days_ago * DAY_SECONDS, tokens)
    return plain


class Reviewer:
    def __init__(self, page, machine):
        self.page = page
        self.machine = machine

    def follow(self, name):
        self.press_enter(self.page.get_by_role("link", name=name).first)

    def push(self, name):
        self.press_enter(self.page.get_by_role("button", name=name, exact=True).first)

    def press_enter(self, control):
        with self.page.expect_navigation():
            control.press("Enter")

    def sees(self, *texts, within="main"):
        for text in texts:
            expect(self.page.locator(within)).to_contain_text(text)

    def searches_by_keyboard(self):
        page, held = self.page, []
        page.route("**/search?q=invo&*", lambda route: held.append(route))
        page.keyboard.press("/")
        with page.expect_request("**/search?q=invo&*"):
            page.keyboard.type("invo")
        with page.expect_event("requestfailed"):  # the slow one is given up, and never shown
            page.get_by_label("Search this project").fill("lockf")
        self.sees("For “lockfile”", RULE)
        expect(page.locator("mark").first).to_have_text("lockfile")
        page.unroute_all()

        page.go_back()
        self.sees("Cells", within="h1")
        page.go_forward()
        self.sees("For “lockfile”")
        page.wait_for_load_state()
        for key in ("/", "ArrowDown", "j"):  # past the topic
            page.keyboard.press(key)
        self.press_enter(page.locator(":focus"))
        self.sees(RULE, within="h1")
        expect(page.get_by_role("region", name="Original words")).to_contain_text("Noted.")

    def pins_shares_and_sees_the_brief(self):
        self.push("Pin")
        self.push("Share")
        self.sees(".hookmem/notes/", "Review and commit it")
        [note] = (self.machine.repo / ".hookmem" / "notes").iterdir()
        assert RULE in note.read_text()
        self.follow("Next brief")
        self.sees(f"pinned: {RULE}", "Parquet")
        self.follow("Injections")
        self.sees("At the start", RULE)

    def restores_what_was_replaced(self):
        self.follow("Topics")
        self.sees("Invoices are exported as Parquet.")
        self.follow("Invoices")
        self.follow("Parquet")
        expect(self.page.locator(".timeline li")).to_contain_text(["Parquet", "CSV"])
        self.follow("CSV")
        self.push("Restore")
        assert "Invoices are exported as CSV." in self.machine.texts()

    def settles_the_doubts(self):
        self.follow("Doubtful 2")
        self.sees("has had 60", "has had 9")
        self.follow("Edit")
        self.page.get_by_label("Statement").fill(TIMEOUT.replace("30", "60"))
        self.push("Save")
        self.follow("The client gives up")
        self.sees("MAX_RETRIES = 7 in net.py", within="aside")
        self.follow("Doubtful 1")
        self.push("Still true")
        self.sees("Nothing is in doubt")
        statuses = self.machine.statuses()
        assert statuses[RETRIES] == statuses[TIMEOUT.replace("30", "60")] == "current"

    def forgets_some_markup(self):
        page = self.page
        self.follow("Cells")
        self.follow("Never put")
        self.sees(MARKUP, within="h1")
        assert "Never" not in page.title()
        self.follow("Edit")
        expect(page.get_by_label("Statement")).to_have_value(MARKUP)
        self.follow("Cancel")
        self.follow("Forget")
        self.sees("1 cell will be erased", MARKUP)
        assert MARKUP in self.machine.texts()
        self.push("Forget for good")
        self.sees("Forgotten.")
        assert b"onerror" not in self.machine.stored_bytes()
        page.go_back()
        self.sees("It may have been forgotten")

    def reads_the_chart_in_the_dark_on_a_phone(self):
        page, background = self.page, "getComputedStyle(document.body).backgroundColor"
        light = page.evaluate(background)
        page.emulate_media(color_scheme="dark")
        page.set_viewport_size({"width": 360, "height": 700})
        self.follow("Spending")
        assert page.evaluate(background) != light
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        expect(page.get_by_role("img", name="cap of 200,000. The most was 90,000")).to_be_visible()
        self.sees("1,500 of 200,000", "91,500")

    def pages_through_another_project(self):
        self.follow("shop")
        self.follow("blog")
        expect(self.page.locator(".row")).to_have_count(PAGE_SIZE)
        self.press_enter(self.page.get_by_role("link", name="Next", exact=True))
        expect(self.page.locator(".row")).to_contain_text(["job1", "job0"])


def test_a_review_from_start_to_finish(page, shop):
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("dialog", lambda dialog: errors.append(dialog.message))
    page.on("console", lambda said: "404" in said.text or errors.append(said.text))
    reviewer = Reviewer(page, shop)

    with viewing(shop.command) as viewer:
        page.goto(viewer.url)
        reviewer.searches_by_keyboard()
        reviewer.pins_shares_and_sees_the_brief()
        reviewer.restores_what_was_replaced()
        reviewer.settles_the_doubts()
        reviewer.forgets_some_markup()
        reviewer.reads_the_chart_in_the_dark_on_a_phone()
        reviewer.pages_through_another_project()

    assert errors == []
    assert [url for url in requests if not url.startswith(f"{viewer.origin}/")] == []
    assert page.context.cookies() == []
    page.get_by_label("Search this project").fill("port")
    expect(page.get_by_role("alert")).to_contain_text("The viewer does not answer")
