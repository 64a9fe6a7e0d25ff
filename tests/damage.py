"""Spoil a database as a failing disk does."""

import apsw

from hook_plugin.store.registry import Registry

PAGE = 4096


def database_of(machine):
    with Registry(machine.home) as registry:
        [project] = [each for each in registry.projects() if each.root == str(machine.repo)]
    return machine.home.database(project.id)


def overwrite(file, pages=None, fill=b"\xa5" * PAGE):
    with file.open("r+b") as stream:
        for page in range(file.stat().st_size // PAGE) if pages is None else pages:
            stream.seek(page * PAGE)
            stream.write(fill)


def spoil(file, table):
    connection = apsw.Connection(str(file))
    [(page,)] = connection.execute("SELECT rootpage FROM sqlite_schema WHERE name = ?", [table])
    connection.close()
    overwrite(file, [page - 1])
