"""The viewer's command, guards and lists. `test_viewer_browser.py` drives its pages."""

import os
import pty
import shutil
import signal
import subprocess
import sys

import httpx

from hook_plugin.memory import browsing
from hook_plugin.memory.browsing import Browsing, Standing
from hook_plugin.memory.workspace import Workspace
from tests.conftest import eventually, make_repository
from tests.conversations import RULE
from tests.repositories import commit, switch
from tests.viewing import viewing


def test_only_its_own_page_with_the_token_gets_in(plain):
    cell = plain.remember(RULE)
    item, pin = f"/item/{cell.id}", f"/item/{cell.id}/pin"
    with viewing(plain.command) as viewer:
        assert viewer.url.startswith("http://127.0.0.1:")
        assert RULE in viewer.get("/").text
        ours, token = {"Origin": viewer.origin}, {"token": viewer.token}
        other_port = f"http://127.0.0.1:{viewer.port + 1}"
        refused = [
            *(viewer.client.get(path) for path in ("/", item, "/search?q=pnpm", "/nowhere")),
            *(viewer.get(item, token=wrong) for wrong in ("", "é", viewer.token[:-1])),
            viewer.client.post(pin, headers=ours),
            viewer.client.get(item, params=token, headers={"Origin": other_port}),
            *(
                viewer.client.get(path, params=token, headers={"Host": "shop.example"})
                for path in (item, "/static/viewer.css", "/nowhere")
            ),
            viewer.post(pin, headers={}),
            viewer.post(pin, headers={"Origin": other_port}),
            viewer.post(pin, headers={"Origin": "null", "Sec-Fetch-Site": "same-site"}),
        ]
        assert {answer.status_code for answer in refused} == {403}
        refused += [viewer.client.get(f"/static/{name}") for name in ("no.css", "..%2Fapp.py")]
        refused.append(viewer.client.post("/static/viewer.css", headers=ours))
        for answer in refused:
            assert answer.is_client_error
            assert "lockfile" not in answer.text and viewer.token not in answer.text
        assert viewer.get(pin).status_code == 405
        assert not plain.cells()[0].pinned

        allowed = [viewer.get(item), viewer.post(pin), viewer.get("/static/viewer.js")]
        assert plain.cells()[0].pinned
        for answer in [*allowed, *refused]:
            assert answer.headers["content-security-policy"].startswith("default-src 'none';")
            assert answer.headers["cache-control"] == "no-store"
            assert answer.headers["referrer-policy"] == "no-referrer"
            assert "set-cookie" not in answer.headers

        taken = plain.run("ui", "--port", viewer.port, status=1).stderr
        assert f"Port {viewer.port} is in use" in taken and "--port" in taken
        viewer.process.terminate()
        assert viewer.process.communicate() == ("", "")
        assert viewer.process.returncode == 0
    assert viewer.token.encode() not in plain.stored_bytes()


def test_from_a_terminal_it_opens_a_browser_with_an_address_that_works_once(plain, monkeypatch):
    opened, browser = plain.root / "opened", plain.root.parent / "browser"
    browser.write_text('#!/bin/sh\necho "$1" >"$HOME/opened"\n')
    browser.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(browser))
    screen, terminal = pty.openpty()
    with subprocess.Popen([*plain.command, "ui"], stdout=terminal, stderr=terminal) as process:
        try:
            url = eventually(lambda: opened.exists() and opened.read_text().strip())
            with httpx.Client(trust_env=False, follow_redirects=True, timeout=60) as client:
                first, second = client.get(url), client.get(url)
        finally:
            process.send_signal(signal.SIGINT)
    shown = os.read(screen, 10_000).decode()
    for descriptor in (screen, terminal):
        os.close(descriptor)

    assert "No cells here yet" in first.text
    assert second.status_code == 403
    assert first.url.params["token"] not in url
    assert shown.startswith(str(first.url)) and "Traceback" not in shown
    assert process.returncode == 0


def test_what_goes_wrong_is_explained(plain):
    gone, damaged = plain.repo / "inner", make_repository(plain.root / "damaged")
    projects = {}
    for folder in (make_repository(gone), damaged):
        plain.remember(f"The {folder.name} service listens on port 8000.", project=folder)
        with Workspace.at(plain.home, folder) as workspace:
            projects[folder] = workspace.place.project.id
    shutil.rmtree(gone)
    plain.home.database(projects[damaged]).write_bytes(b"not a database" * 1000)

    with viewing(plain.command) as viewer:

        def says(answer, status, *texts):
            assert answer.status_code == status
            assert all(text in answer.text for text in texts), answer.text

        says(viewer.get("/"), 200, "Folder is gone", "Cannot be opened")
        says(viewer.get("/cells", project=projects[gone]), 200, "not on this machine", "inner serv")
        says(viewer.get("/cells", project=projects[damaged]), 503, "is damaged", "Pick a project")
        says(viewer.get("/cells", project="../nowhere"), 404, "No project on this machine")
        says(viewer.get("/item/abcdef0"), 404, "may have been forgotten")
        says(viewer.get("/cells", page="9" * 5000, show="x", type="y"), 200, "No cells here yet")
        says(viewer.get("/topics", page="-1"), 200, "No topics here yet")
        says(viewer.get("/doubtful"), 200, "Nothing is in doubt")
        says(viewer.get("/brief"), 200, "nothing to tell yet")
        says(viewer.get("/injections"), 200, "Nothing was injected")
        says(viewer.get("/spending"), 200, "No tokens are being spent", "llm.provider")

        cell = plain.remember(RULE)
        for typed in ('"', "a* OR (", "\0", "日本語", "x" * 5000, " "):
            says(viewer.get("/search", q=typed), 200)
        says(viewer.get("/search", q=cell.short_id), 200, "1 result", "lockfile")
        says(viewer.post(f"/item/{cell.id}/edit", text="long " * 900), 400, "at most", "long long")
        says(viewer.post(f"/item/{cell.id}/forget", plan="another"), 409, "Nothing was erased")
        plain.note("elsewhere.md", "", folder=plain.root / "outside")
        (plain.repo / ".hookmem").symlink_to(plain.root / "outside")
        says(viewer.post(f"/item/{cell.id}/share"), 400, "leads out of the repository")
        plain.configure("llm.provider", "claude-cli")
        plain.configure("llm.daily_tokens", 0)
        says(viewer.get("/spending"), 200, "claude-cli", "cap of 0. None were spent")
    assert plain.texts() == [RULE]


def test_pages_merge_the_stores_and_agree_with_the_commands(plain, monkeypatch):
    monkeypatch.setattr(browsing, "PAGE_SIZE", 2)
    commit(plain.repo, "wip", {"retry.py": "MAX_RETRIES = 7\n"})
    plain.remember("The client gives up after `MAX_RETRIES = 7` attempts.")
    for at, name in enumerate(["tabs", "spaces", "commas", "quotes", "braces", "colons", "dashes"]):
        last = plain.remember(f"Check {name}.", everywhere=at in (1, 4))
    switch(plain.repo, "work")
    commit(plain.repo, "wip", {"retry.py": "MAX_RETRIES = 9\n"})
    plain.remember("Nobody checks dashes.", replaces=last.id)

    with Workspace.at(plain.home, plain.repo) as workspace, plain.memory() as memory:

        def listed(page_of, *options):
            pages = (page_of(at + 1, *options) for at in range(page_of(1, *options).last))
            return [row for page in pages for row in page.rows]

        lists = Browsing(workspace)
        assert listed(lists.cells, Standing.CURRENT) == memory.cells()
        assert listed(lists.cells, Standing.CURRENT, "fact") == memory.cells(type="fact")
        assert listed(lists.cells, Standing.DOUBTFUL) == memory.doubtful() != []
        assert [cell.id for cell in listed(lists.cells, Standing.RETIRED)] == [last.id]
        assert listed(lists.topics) == memory.topics()
        assert lists.cells(99, Standing.CURRENT).rows == memory.cells()[-2:]


def test_a_word_is_finished_only_while_it_is_unknown(plain):
    plain.remember("The deployment empties the cart, and the car park.")
    with Workspace.at(plain.home, plain.repo) as workspace:
        completed = Browsing(workspace).completed
        assert {completed("a deployment"[:end]) for end in (4, 9, 11)} == {"a deployment"}
        for whole in ("car", "dep ", "the", "zebra", "port 80"):
            assert completed(whole) == whole


def test_other_commands_do_not_load_the_viewer():
    code = "import sys, hook_plugin.cli.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"hook_plugin.viewer", "jinja2", "starlette", "uvicorn"}.intersection(loaded)
