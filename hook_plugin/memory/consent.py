"""What was said before the LLM was chosen goes to it only if the user says so."""

import math
import time
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hook_plugin.config import Config
from hook_plugin.home import Home, claude_folder
from hook_plugin.learn.llm.excerpts import MAX_REQUEST_BYTES, Excerpt
from hook_plugin.learn.stores import Stores
from hook_plugin.memory.history import history_of
from hook_plugin.records import EVERYWHERE, Project, iso_time
from hook_plugin.store.registry import Registry

_BYTES_PER_TOKEN = 3.5
# The instructions, the known cells, the reply, and a share of the summaries.
_TOKENS_PER_REQUEST = 1800


@dataclass(frozen=True, slots=True)
class Estimate:
    provider: str
    conversations: int
    passages: int
    tokens: int
    daily_tokens: int


def note_choice(home: Home, registry: Registry, config: Config, just_now: bool = False) -> None:
    """A provider that was set by hand counts as chosen when config.yaml last changed."""
    if registry.consent.choice().provider != config["llm.provider"]:
        made_at = time.time()
        with suppress(OSError):
            if not just_now:
                made_at = max(home.config.stat().st_ctime, home.config.lstat().st_ctime)
        stamp = iso_time(made_at)
        folders = {*registry.accounts(), claude_folder()}
        registry.consent.choose(config["llm.provider"], stamp, sizes_at(folders, made_at))


def sizes_at(accounts: Collection[Path], moment: float) -> dict[Path, int]:
    """Of the transcripts that have not changed since."""
    sizes = {}
    for path in (path for account in accounts for path in history_of(account)):
        with suppress(OSError):
            if (status := path.stat()).st_mtime <= moment:
                sizes[path] = status.st_size
    return sizes


def estimate(stores: Stores, config: Config, paths: Collection[str] | None) -> Estimate | None:
    """For the older passages of these transcripts, or with None of all. None if there is none."""
    choice = stores.registry.consent.choice().number
    passages = 0
    sizes: Counter[str] = Counter()
    for project in projects_open_to_llm(stores, config):
        with stores.unit():
            store = stores.of(project)
            for passage_id, path, is_unread in store.outbox.held(choice, paths):
                passage = store.passages.get(passage_id) if is_unread else None
                sizes[path] += len(Excerpt.of(passage, 0).text.encode()) if passage else 0
                passages += 1
    requests = sum(math.ceil(size / MAX_REQUEST_BYTES) for size in sizes.values())
    tokens = int(sizes.total() / _BYTES_PER_TOKEN) + requests * _TOKENS_PER_REQUEST
    found = Estimate(
        config["llm.provider"], len(sizes), passages, tokens, config["llm.daily_tokens"]
    )
    return found if passages else None


def allow(stores: Stores, config: Config, paths: Collection[str] | None) -> None:
    choice = stores.registry.consent.choice().number
    for project in projects_open_to_llm(stores, config):
        with stores.unit():
            stores.registry.consent.set_has_work(project, True)
            stores.of(project).outbox.clear_all(choice, paths)


def projects_open_to_llm(stores: Stores, config: Config) -> list[Project]:
    return [
        project
        for project in stores.registry.projects_with_a_store()
        if project != EVERYWHERE and not config.excludes(project.root)
    ]
