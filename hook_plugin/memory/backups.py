"""The daily backups. Making one checks every page, so this is also where damage is found."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from hook_plugin.errors import DamagedStore, HookmemError
from hook_plugin.home import Home
from hook_plugin.memory.repair.files import require_finished
from hook_plugin.store.database import backups_of
from hook_plugin.store.registry import Registry
from hook_plugin.store.store import Store, has_existed


def back_up_all(home: Home) -> None:
    """The registry, and each store that has changed. What fails is tried again next time."""
    damage: list[str] = []
    with _noting(damage), Registry(home) as registry:
        with _noting(damage):
            registry.back_up_daily()
        for project in registry.projects():
            database = home.database(project.id)
            with _noting(damage):
                require_finished(database)
                newest = max((each.stat().st_mtime for each in backups_of(database)), default=0)
                is_lost = not database.exists() and has_existed(database)
                if is_lost or database.stat().st_mtime > newest:
                    with Store(home, project) as store:
                        store.back_up_daily()
    with suppress(OSError):
        if damage:
            home.damage.write_text(damage[0], encoding="utf-8", errors="replace")
        else:
            home.damage.unlink()


@contextmanager
def _noting(damage: list[str]) -> Iterator[None]:
    with suppress(HookmemError, OSError):
        try:
            yield
        except DamagedStore as error:
            damage.append(str(error))
