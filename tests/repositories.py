"""Make history in real repositories."""

from tests.conftest import git


def commit(folder, message, files=None, *options):
    """A file whose content is None is deleted. Gives the commit's id."""
    for name, content in (files or {}).items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink() if content is None else path.write_text(content)
        git(folder, "add", "--", name)
    git(folder, "commit", "-q", "--allow-empty", "-m", message, *options)
    return git(folder, "rev-parse", "HEAD")


def switch(folder, branch):
    is_there = git(folder, "branch", "--list", branch)
    git(folder, "checkout", "-q", *([] if is_there else ["-b"]), branch)
