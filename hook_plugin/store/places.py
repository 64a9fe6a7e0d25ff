"""Which project a folder belongs to."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hook_plugin.errors import HookmemError
from hook_plugin.home import holds_users_home, real_path
from hook_plugin.project import Checkout, Identity, normal_remote
from hook_plugin.records import Project
from hook_plugin.store.registry import Registry

# Where Claude Code, and people by convention, keep a repository's short-lived worktrees.
_WORKTREE = re.compile(r"/(?:\.claude/worktrees|\.worktrees)/[^/]+")


@dataclass(frozen=True, slots=True)
class Place:
    """A project, and the top folder of the working tree that was asked about."""

    project: Project
    root: Path
    checkout: Checkout | None = None


def top_folder(folder: str) -> Path:
    """Where the folder's project lies, as far as the disk alone can tell."""
    path = real_path(folder)
    checkout = _checkout_of(path)
    return checkout.main_root if checkout else Path(_WORKTREE.split(str(path))[0] or "/")


def place_of(registry: Registry, folder: str | Path, began_in: Place | None = None) -> Place:
    """Registers the project if it is new. `began_in` claims subfolders that git does not."""
    path = real_path(folder)
    if not os.path.isdir(path):
        return _of_gone_folder(registry, path, began_in)
    if checkout := _checkout_of(path):
        return _of_checkout(registry, checkout)
    # A `cd` does not start a new project, unless from a folder that holds everything.
    if began_in and path.is_relative_to(began_in.root) and not holds_users_home(began_in.root):
        return began_in
    return Place(_known_folder(registry, path) or _add_project(registry, path), path)


def place_named(registry: Registry, name: str | Path) -> Place:
    """A folder, or the end of a known project's path. A typing mistake registers nothing."""
    path = Path(os.path.abspath(os.path.expanduser(name)))
    if os.path.isdir(path) or _known_folder(registry, real_path(path)):
        return place_of(registry, path)
    ending = "/" + str(name).strip("/")
    matches = [project for project in registry.projects() if project.root.endswith(ending)]
    if len(matches) > 1:
        roots = ", ".join(project.root for project in matches)
        raise HookmemError(f"{name} could be any of {roots}. Give the whole path.")
    if matches:
        return place_of(registry, matches[0].root)
    if _WORKTREE.search(str(path)):
        return place_of(registry, path)
    raise HookmemError(
        f"{name} is neither a folder nor a known project. `hookmem status` lists the projects."
    )


def identity_of(registry: Registry, project: Project) -> Identity:
    """What another machine can know its repository by. Empty outside git."""
    checkout = _checkout_of(Path(project.root)) if os.path.isdir(project.root) else None
    return checkout.identity() if checkout else identity_on_record(registry, project)


def identity_on_record(registry: Registry, project: Project) -> Identity:
    """As it was when its checkout was registered. It asks nothing of git."""
    sql = "SELECT remote, root_commit, head FROM checkouts WHERE project = ?"
    return Identity(*next(iter(registry.run(sql, project.id)), ()))


def project_hosted_at(registry: Registry, url: str) -> Project | None:
    """The known project whose remote or checkout this is."""
    wanted = normal_remote(url, Path()).rstrip("/")
    for project in _in_git(registry):
        if wanted in (project.root, identity_of(registry, project).remote):
            return project
    return None


def project_like(registry: Registry, root: str, identity: Identity, here: Project) -> Project:
    """The project that another machine has at `root`. A new one waits for its clone."""
    if os.path.isdir(root):
        place_of(registry, root)
    for project in dict.fromkeys([here, *_in_git(registry)]) if identity != Identity() else ():
        if _is_same_repository(identity, identity_of(registry, project), project):
            return project
    return project_at(registry, root, identity)


def project_at(registry: Registry, root: str, identity: Identity) -> Project:
    """For another machine's project that is no repository known here."""
    at_root = _known_folder(registry, Path(root))
    if at_root and Identity() in (identity, identity_of(registry, at_root)):
        return at_root
    # Where another repository lies at that path, this one must not be taken for it.
    project = _add_project(registry, Path(f"{root} (imported)" if at_root else root))
    if identity != Identity():
        registry.run(
            "INSERT OR IGNORE INTO checkouts VALUES (?, ?, '', ?, ?, ?)",
            *(
                f"{project.root}/.git",
                project.id,
                identity.remote,
                identity.root_commit,
                identity.head,
            ),
        )
    return project


def is_awaiting_clone(registry: Registry, project: Project) -> bool:
    """Whether it is a repository that was only ever heard of."""
    sql = "SELECT max(stamp) = '' FROM checkouts WHERE project = ?"
    return bool(registry.value(sql, project.id))


def repositories_like(registry: Registry, theirs: Identity) -> Iterator[tuple[Project, bool]]:
    """Clones first, each with whether its remote says so. Commits alone may be a template's."""
    for project_id, *row in registry.run(
        "SELECT project, remote, root_commit, head FROM checkouts"
        " WHERE remote = nullif(?1, '') OR root_commit = nullif(?2, '')"
        " ORDER BY stamp = '', remote = ?1 DESC",
        *(theirs.remote, theirs.root_commit),
    ):
        project, ours = registry.project(project_id), Identity(*row)
        if _is_same_repository(theirs, ours, project):
            yield project, bool(theirs.remote) and theirs.remote == ours.remote


def adopt_project(registry: Registry, project: Project) -> None:
    """For a store that the registry has lost. Its repository is recognised at the next look."""
    registry.mark_unsettled(project)
    registry.run("INSERT OR IGNORE INTO folders VALUES (?, ?)", project.root, project.id)


def drop_project(registry: Registry, project: Project) -> None:
    with registry.transaction():
        for table, column in (("checkouts", "project"), ("folders", "project"), ("projects", "id")):
            registry.run(f"DELETE FROM {table} WHERE {column} = ?", project.id)


def _in_git(registry: Registry) -> list[Project]:
    return list(map(registry.project, registry.column("SELECT DISTINCT project FROM checkouts")))


def _is_same_repository(theirs: Identity, ours: Identity, project: Project) -> bool:
    """A template's first commit is not enough, and a remote that is a path means little."""
    if theirs.remote and theirs.remote == ours.remote:
        return True
    both_hosted = all(each and each[0] != "/" for each in (theirs.remote, ours.remote))
    if both_hosted or not theirs.root_commit or theirs.root_commit != ours.root_commit:
        return False
    checkout = _checkout_of(Path(project.root))
    has_their_head = bool(checkout and checkout.has_commit(theirs.head))
    return theirs.head == ours.head or (has_their_head and theirs.head != theirs.root_commit)


def _checkout_of(path: Path) -> Checkout | None:
    checkout = Checkout.holding(path)
    # A repository of dotfiles does not make everything in the home folder one project.
    if checkout and checkout.root == real_path(Path.home()) != path:
        return None
    return checkout


def _of_gone_folder(registry: Registry, path: Path, began_in: Place | None) -> Place:
    worktree = _WORKTREE.search(str(path))
    if worktree and worktree.start():
        owner = place_of(registry, str(path)[: worktree.start()], began_in)
        return Place(owner.project, Path(str(path)[: worktree.end()]))
    for folder in (path, *path.parents):
        if os.path.isdir(folder):
            if checkout := _checkout_of(folder / "gone"):
                return _of_checkout(registry, checkout)
            break
        if began_in and folder == began_in.root:
            return began_in
        project = _known_folder(registry, folder)
        if project and (folder == path or _is_repository(registry, project)):
            return Place(project, folder)
    return Place(_add_project(registry, path), path)


def _of_checkout(registry: Registry, checkout: Checkout) -> Place:
    project_id = registry.value(
        "SELECT project FROM checkouts WHERE git_folder = ? AND stamp = ?",
        *(str(checkout.git_folder), checkout.stamp),
    ) or _register_checkout(registry, checkout)
    project = registry.project(project_id)
    if _known_folder(registry, checkout.root) != project:
        registry.run("INSERT OR REPLACE INTO folders VALUES (?, ?)", str(checkout.root), project_id)
    return Place(project, checkout.root, checkout)


def _register_checkout(registry: Registry, checkout: Checkout) -> str:
    identity = checkout.identity()
    root = str(checkout.main_root)
    with registry.transaction():
        project_id = _recognise(registry, checkout, identity) or _new_id()
        registry.run(
            "INSERT INTO projects (id, root) VALUES (?, ?) ON CONFLICT DO NOTHING", project_id, root
        )
        project = registry.project(project_id)
        if not os.path.isdir(project.root):
            registry.move_project(project, root)
        registry.run("INSERT OR REPLACE INTO folders VALUES (?, ?)", root, project_id)
        registry.run(
            "INSERT OR REPLACE INTO checkouts VALUES (?, ?, ?, ?, ?, ?)",
            *(str(checkout.git_folder), project_id, checkout.stamp),
            *(identity.remote, identity.root_commit, identity.head),
        )
    return project_id


def _recognise(registry: Registry, checkout: Checkout, identity: Identity) -> str | None:
    here = str(checkout.git_folder)
    rows = registry.run(
        "SELECT * FROM checkouts WHERE git_folder = ?1 OR remote = nullif(?2, '')"
        " OR root_commit = nullif(?3, '') ORDER BY git_folder = ?1 DESC, remote = ?2 DESC",
        *(here, identity.remote, identity.root_commit),
    )
    for git_folder, project_id, stamp, remote, root_commit, head in rows:
        if remote and remote == identity.remote:
            return str(project_id)
        if git_folder == here:
            git_works = checkout.git("rev-parse", "--git-dir") is not None
            if not root_commit or not git_works or checkout.has_commit(root_commit):
                return str(project_id)
        elif not os.path.isdir(git_folder):
            # Moved, unless all that the two share is a template's first commit.
            other_remote = remote and identity.remote
            shares_more = head != root_commit and not other_remote and checkout.has_commit(head)
            if stamp == checkout.stamp or shares_more:
                return str(project_id)
    plain = _known_folder(registry, checkout.main_root)
    return plain.id if plain and not _is_repository(registry, plain) else None


def _known_folder(registry: Registry, path: Path) -> Project | None:
    project_id = registry.value("SELECT project FROM folders WHERE path = ?", str(path))
    return registry.project(project_id) if project_id else None


def _is_repository(registry: Registry, project: Project) -> bool:
    return bool(registry.value("SELECT 1 FROM checkouts WHERE project = ?", project.id))


def _add_project(registry: Registry, path: Path) -> Project:
    with registry.transaction():
        project = _known_folder(registry, path) or Project(_new_id(), str(path))
        registry.run(
            "INSERT OR IGNORE INTO projects (id, root) VALUES (?, ?)", project.id, project.root
        )
        registry.run("INSERT OR IGNORE INTO folders VALUES (?, ?)", str(path), project.id)
    return project


def _new_id() -> str:
    return os.urandom(8).hex()
