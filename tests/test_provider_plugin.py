"""The manual's provider plugin, as a package of its own."""

import re

from tests.conftest import CHECKOUT
from tests.conversations import RULE
from tests.replies import cell, cells
from tests.services import Service


def install_from_the_manual(site):
    manual = (CHECKOUT / "docs" / "plugins.md").read_text()
    [code] = re.findall(r"```python\n(.*?)```", manual.partition("### Providers")[2], re.DOTALL)
    metadata = site / "hookmem_relay-1.0.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: hookmem-relay\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text("[hookmem]\nrelay = hookmem_relay\n")
    (site / "hookmem_relay.py").write_text(code)


def test_a_plugin_adds_providers_that_get_retries_and_the_cap(plain, monkeypatch):
    assert "plugin" in plain.run("config", "set", "llm.provider", "relay", status=1).stderr
    install_from_the_manual(plain.root / "site")
    monkeypatch.setenv("PYTHONPATH", str(plain.root / "site"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with Service("openai") as llm, Service("openai") as embedder:
        llm.answer, llm.faults = lambda _: cells(cell("The project uses pnpm.")), ["server_error"]
        for group, service in (("llm", llm), ("embedder", embedder)):
            plain.run("config", "set", f"{group}.base_url", service.url)
            plain.run("config", "set", f"{group}.provider", "relay")

        report = plain.json("index", "--yes", plain.conversation().user(RULE).save())

        status = plain.json("status")
    assert report["waiting"] == {}
    assert [each["text"] for each in plain.json("list")["results"]] == ["The project uses pnpm."]
    assert (len(llm.requests), status["llm"]["tokens_used"]) == (2, llm.requests[1].tokens)
    assert (status["search"]["mode"], status["search"]["vectors_pending"]) == ("hybrid", 0)
