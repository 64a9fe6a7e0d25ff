"""Kill the daemon again and again while it learns, and see what it has stored in the end.

`python -m tests.killing SEED KILLS` does it between SQL statements, which a seed can repeat.
"""

import importlib
import os
import pkgutil
import random
import signal
import sys
from itertools import count

from hook_plugin import learn, memory, sources
from hook_plugin.daemon import main as daemon
from hook_plugin.daemon import worker
from hook_plugin.home import Home
from hook_plugin.memory.jobs import waiting_jobs
from hook_plugin.store.database import Database
from hook_plugin.store.registry import Registry
from hook_plugin.store.store import Store

# All but the numbers of rows, which a repeated unit may change.
_CONTENTS = {
    "passages": "SELECT id, parent, said_at, kind, path, session, branch, commit_id, steps,"
    " withdrawn, judged_by, findings, unmerged FROM passages",
    "evidence": "SELECT evidence.id, cells.id, passage FROM evidence JOIN cells ON number = cell",
    "cells": "SELECT id, text, type, said_by, salience, said_at, source, repeats, status,"
    " successor, unmerged FROM cells",
    "topics": "SELECT name, summary, cells.id FROM topics JOIN cells ON topic = topics.id",
    "anchors": "SELECT id, anchor FROM anchors JOIN cells ON cells.number = cell",
    "keywords": "SELECT id, text, words FROM items JOIN item_words ON item_words.rowid = number",
    "vectors": "SELECT id, embedded, hash FROM items LEFT JOIN chunks ON item = items.number",
}


def contents(home):
    """Each kind of row, for each project."""
    found = {}
    with Registry(home) as registry:
        registry.verify()
        for project in registry.projects():
            with Store(home, project) as store:
                store.verify()
                for kind, sql in _CONTENTS.items():
                    found[project.root, kind] = sorted(map(repr, store.run(sql)))
    return found


def has_work(home):
    if waiting_jobs(home) or home.sweep_wanted.exists():
        return True
    with Registry(home) as registry:
        return bool(registry.value("SELECT 1 FROM projects WHERE settled_for = ''"))


def _run_until(home, last_statement):
    """In a child. It stops by itself after a round of work, if it gets that far."""
    run, work, statements = Database.run, worker.Worker._work, count(1)

    def counted(*arguments):
        if next(statements) == last_statement:
            os.kill(os.getpid(), signal.SIGKILL)
        return run(*arguments)

    def work_once(self):
        work(self)
        self.stop()

    Database.run, worker.Worker._work = counted, work_once
    daemon.main(str(home.path))


def main(seed, most_kills):
    for layer in (learn, memory, sources):  # so that no child has to import them
        for module in pkgutil.walk_packages(layer.__path__, f"{layer.__name__}."):
            importlib.import_module(module.name)
    home, chance, kills = Home.locate(), random.Random(seed), 0
    while has_work(home):
        last_statement = int(2 ** chance.uniform(3, 10)) if kills < most_kills else 0
        if not (child := os.fork()):
            try:
                _run_until(home, last_statement)
            finally:
                os._exit(0)
        kills += os.WIFSIGNALED(os.waitpid(child, 0)[1])
        assert not home.stall.exists(), home.stall.read_text()
    print(kills)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
