"""The viewer's pages in a large store, as multiples of their time in one of 1,000 items."""

import argparse
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.filling import Filler
from benchmarks.scratch import report_ratio, scratch_home, seconds
from hook_plugin.config import Config
from hook_plugin.home import Home
from hook_plugin.memory.workspace import Workspace
from hook_plugin.providers.embedder import Model
from hook_plugin.sources.prose import sentences_of
from tests.viewing import Viewer, viewing

SMALL = 1_000
ROUNDS = 9
CELLS_PER_TOPIC = 20
CELLS_PER_DOUBT = 5
LAST = 10**6
PAGES = {
    "Cells": ("/cells", {}),
    "Cells, last page": ("/cells", {"page": LAST}),
    "Topics": ("/topics", {}),
    "Topics, last page": ("/topics", {"page": LAST}),
    "Doubtful": ("/doubtful", {}),
    "Doubtful, last page": ("/doubtful", {"page": LAST}),
    "A cell": ("/item/{cell}", {}),
    "Next brief": ("/brief", {}),
    "Search, with a word half typed": ("/search", {"q": "forget a conv"}),
}


def sentences_of_the_manual() -> list[str]:
    texts = (page.read_text() for page in (Path(__file__).parent.parent / "docs").glob("*.md"))
    return sorted({each for text in texts for each in sentences_of(text) if 30 < len(each) < 250})


def file_and_doubt(project: Path) -> str:
    """The filler's cells have no topics and no anchors. Gives the id of one."""
    with Workspace.at(Home.locate(), project) as workspace:
        store = workspace.store_to_write(workspace.place.project)
        store.run(f"""
            UPDATE cells SET topic = printf('%020x', number / {CELLS_PER_TOPIC});
            INSERT INTO topics (id, name, key, named_by_llm, summary)
                SELECT topic, 'Topic ' || number, topic, 0, text FROM cells GROUP BY topic;
            INSERT INTO anchors (cell, commit_id, anchor)
                SELECT number, '', '{{"kind": "path", "path": "gone.py"}}' FROM cells
                WHERE number % {CELLS_PER_DOUBT} = 0;
            INSERT INTO checks
                SELECT number, {store.anchors.view(str(project)).number}, '', 'gone', '', ''
                FROM anchors;
        """)
        print(f"{store.keywords.size():,} items, of which {store.cells.count():,} are cells")
        return store.cells.newest(1)[0].id


def load(viewer: Viewer, path: str, fields: dict[str, object]) -> None:
    assert viewer.get(path, **fields).status_code == 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    options = parser.parse_args()

    with scratch_home() as root, ExitStack() as stack:
        home = Home.locate()
        Model.configured(home, Config.load(home.config)).fetch()
        filler, viewers = Filler(sentences_of_the_manual()), {}
        for name, items in (("large", options.items), ("small", SMALL)):
            (project := root / name).mkdir()
            filler.fill(project, items)
            running = viewing([Path(sys.executable).with_name("hookmem")], "--project", project)
            viewers[file_and_doubt(project)] = stack.enter_context(running)
        for label, (path, fields) in PAGES.items():
            loads = [
                partial(load, each, path.format(cell=at), fields) for at, each in viewers.items()
            ]
            rounds = [[seconds(each) for each in loads] for _ in range(ROUNDS + 1)]
            report_ratio(label, *zip(*rounds[1:], strict=True))


if __name__ == "__main__":
    main()
