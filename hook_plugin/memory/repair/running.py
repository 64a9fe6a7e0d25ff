"""A whole repair, with nothing else at work on the databases."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from hook_plugin.home import Home
from hook_plugin.learn.stores import Stores
from hook_plugin.memory import daemon_control
from hook_plugin.memory.indexing import Indexing, Progress
from hook_plugin.memory.repair.files import Repair, cut_short, damage_to_registry, damaged_stores
from hook_plugin.memory.repair.registry import rebuild_registry
from hook_plugin.memory.repair.stores import rebuild_store, settle_store
from hook_plugin.memory.sections import find_sections_again, rewrite_sections
from hook_plugin.store.registry import Registry
from hook_plugin.store.store import Store
from hook_plugin.sync.scratch import sync_lock


def repair_all(home: Home, progress: Progress = lambda *_: None) -> list[Repair]:
    """With nothing damaged, it changes nothing. No LLM is called."""
    if not home.path.is_dir():
        return []
    repairs: list[Repair] = []
    with ExitStack() as held:
        if damage_to_registry(home):
            held.enter_context(_alone(home))
            repairs.append(rebuild_registry(home))
        registry = held.enter_context(Registry(home))
        damaged = damaged_stores(home, registry)
        if not damaged and not repairs:
            home.damage.unlink(missing_ok=True)
            return []
        if not repairs:
            held.enter_context(_alone(home))

        stores, rebuilt = Stores(home, registry), {}
        transcripts: list[Path] = []
        with home.lock("embed"), stores.unit():
            for done, project in enumerate(damaged):
                progress("Rebuilding", done, len(damaged))
                notice = cut_short(home.database(project.id))
                home.damage.write_text(notice, encoding="utf-8", errors="replace")
                rebuilt[project] = rebuild_store(stores, project)
            for project, repair in rebuilt.items():
                transcripts += settle_store(stores, project, repair)
            home.damage.unlink(missing_ok=True)
        Indexing(home, registry, progress).relearn(list(dict.fromkeys(transcripts)))
        if repairs:
            find_sections_again(home, registry)
        for project in rebuilt:
            with Store(home, project) as store:
                registry.set_announced(project, store.cells.added_since(0)[1])
            rewrite_sections(home, registry, project)
    return [*repairs, *rebuilt.values()]


@contextmanager
def _alone(home: Home) -> Iterator[None]:
    """Hooks go on queueing, and the next daemon takes their work."""
    with daemon_control.kept_away(home), sync_lock(home):
        yield
