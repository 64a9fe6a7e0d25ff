"""What `install.sh --try` runs: the real pipeline, into a store that is then thrown away."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from hook_plugin.cli.common import print_items
from hook_plugin.cli.learn import indexing, print_report
from hook_plugin.cli.setup import show_best_brief
from hook_plugin.config import Config, set_value
from hook_plugin.display import counted, tilde
from hook_plugin.errors import HookmemError
from hook_plugin.home import Home, claude_folder
from hook_plugin.memory.facade import Memory
from hook_plugin.memory.previews import next_brief
from hook_plugin.memory.workspace import Workspace
from hook_plugin.words import STOP_WORDS, split_words

_EXAMPLES = Path(__file__).with_name("examples")
_RECENT_CONVERSATIONS = 20
_QUERY_WORDS = 3


def try_it(path: Annotated[Path | None, typer.Argument()] = None) -> None:
    """Show the brief that your history, or an example, gives. Changes nothing."""
    from hook_plugin.memory import history

    if path:
        if not _demonstrate(history.transcripts_under([path]), tilde(path)):
            raise HookmemError(
                f"{path} holds no Claude Code conversation to learn from. Name a .jsonl transcript "
                "or a folder of them, or leave the path out."
            )
    else:
        everything = history.history_of(claude_folder())
        spoken = history.by_project(everything[: _RECENT_CONVERSATIONS * 5]).values()
        recent = sorted((each for found in spoken for each in found), key=everything.index)
        recent = recent[:_RECENT_CONVERSATIONS]
        label = f"your last {counted(len(recent), 'conversation')}"
        if not recent or not _demonstrate(recent, label):
            examples = history.transcripts_under([_EXAMPLES])
            _demonstrate(examples, "example conversations, since there is no history to show")
    print("\nThat store is gone, and nothing was installed. To install, run ./install.sh")


def _demonstrate(transcripts: list[Path], label: str) -> bool:
    print(f"Learning from {label}...", flush=True)
    with tempfile.TemporaryDirectory(prefix="hookmem-try-") as scratch:
        home = Home(Path(scratch))
        theirs = Config.load(Home.locate().config)
        set_value(home.config, "exclude", theirs["exclude"])
        if theirs["embedder.provider"] != "local":  # a trial calls no provider
            set_value(home.config, "embedder.provider", "none")
        with indexing(home) as work:
            work.learn(transcripts)
        print_report(work.report)
        root = show_best_brief(home, "The memory section for {} would be:")
        if root is None:
            return False
        with Workspace.at(home, root) as workspace:
            brief = next_brief(workspace)
            texts = [cell.text for cell in brief.served]
            texts += (each.subject for each in brief.conversations)
            words = (word for word in split_words(texts[0].lower()) if word not in STOP_WORDS)
            query = " ".join(sorted(dict.fromkeys(words), key=len, reverse=True)[:_QUERY_WORDS])
            print(f'\n$ hookmem search "{query}" --limit 3')
            print_items(Memory(workspace).search(query, limit=3))
    return True
