"""Rebuild the registry. Where a record of consent or spending is lost, the cautious one stands."""

from collections.abc import Container
from pathlib import Path

from hook_plugin.config import Config
from hook_plugin.home import Home, claude_folder
from hook_plugin.memory.history import history_of
from hook_plugin.memory.repair import files
from hook_plugin.memory.repair.files import Repair
from hook_plugin.records import EVERYWHERE, Project
from hook_plugin.store.database import backups_of
from hook_plugin.store.ledger import Ledger
from hook_plugin.store.places import adopt_project
from hook_plugin.store.registry import Registry
from hook_plugin.store.salvage import Salvage, SalvagedStore
from hook_plugin.store.schema import REGISTRY_MIGRATIONS
from hook_plugin.store.store import recorded_root


def rebuild_registry(home: Home) -> Repair:
    kept = list(filter(Path.exists, files.keep(home.registry)))
    repair = Repair(str(home.registry), kept=list(map(str, kept)))
    draft = files.draft_for(home.registry)
    with Registry(home, draft) as registry:
        with registry.transaction():
            lost, never_whole = _fill(registry, kept, backups_of(home.registry), repair)
        repair.whole = not lost
        if not lost.isdisjoint(("projects", "folders")):
            _find_projects(home, registry, repair)
        if "transcripts" in never_whole or ("accounts" in lost and not registry.accounts()):
            _decline_history(registry, repair)
        _be_cautious(home, registry, lost, repair)
        for project in registry.projects():
            registry.mark_unsettled(project)
    files.put_in_place(draft, home.registry)
    files.finish(home.registry)
    return repair


def _fill(
    registry: Registry, kept: list[Path], backups: list[Path], repair: Repair
) -> tuple[set[str], set[str]]:
    """Gives the tables whose latest rows may be missing, and those that no backup has whole."""
    wanted = set(registry.tables())
    lost = set(wanted)
    for file in (*kept, *backups):
        if not wanted:
            break
        with Salvage(file, REGISTRY_MIGRATIONS) as salvage:
            for table in wanted:
                salvage.copy_to(registry, table)
            wanted &= salvage.spoilt
        if file in kept:
            lost = set(wanted)
        else:
            repair.backups.append(str(file))
    return lost, wanted


def _find_projects(home: Home, registry: Registry, repair: Repair) -> None:
    for database in sorted(home.projects.glob("*/memory.db")):
        project = Project(database.parent.name, "")
        if project.id == EVERYWHERE.id:
            registry.mark_unsettled(EVERYWHERE)
        elif root := registry.project(project.id).root or _root_of(home, project):
            adopt_project(registry, Project(project.id, root))
        else:
            repair.notes.append(f"{database} does not say which project it is for, and is unused.")


def _root_of(home: Home, project: Project) -> str | None:
    database = home.database(project.id)
    if root := recorded_root(database):
        return root
    with SalvagedStore(home, project, database) as store:
        return next(iter(store.anchors.roots()), None)


def _decline_history(registry: Registry, repair: Repair) -> None:
    """Any transcript that is not on record may be one that the user kept from us."""
    seen = registry.seen()
    for folder, has_history in (registry.accounts() or {claude_folder(): False}).items():
        if not has_history:
            unknown = (each for each in history_of(folder) if str(each) not in seen)
            registry.add_account(folder, False, unknown)
            repair.notes.append(
                "Which transcripts you allowed is not known, so none that exists now is read "
                f"unasked. `hookmem index {folder / 'projects'}` reads them all."
            )


def _be_cautious(home: Home, registry: Registry, lost: Container[str], repair: Repair) -> None:
    config = Config.load(home.config)
    if "llm_choices" in lost:
        registry.consent.withdraw()
        if config.calls_a_provider("llm"):
            repair.notes.append("`hookmem index` asks again before the LLM sees its backlog.")
    if "spending" in lost:
        for service in filter(config.calls_a_provider, ("llm", "embedder")):
            cap, ledger = config[f"{service}.daily_tokens"], Ledger(registry, service)
            ledger.reserve(max(cap - ledger.used(), 0), cap)
            repair.notes.append(
                f"Recent spending is unknown, so {service}.daily_tokens counts as used for a day."
            )
