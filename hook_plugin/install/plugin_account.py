"""The last step of the plugin's set-up, run with `python -m` in the environment that it built.

Stdin has the size of each transcript when the set-up began. Nobody was asked about history, so
only what has been said since then may be read.
"""

import json
import math
import sys
from contextlib import suppress
from pathlib import Path

from hook_plugin import client
from hook_plugin.errors import HookmemError
from hook_plugin.home import Home, claude_folder
from hook_plugin.install import claude_plugin, git_script, wiring
from hook_plugin.memory import consent
from hook_plugin.store.registry import Registry


def admit(home: Home, sizes: dict[Path, int]) -> None:
    account = claude_folder()
    with Registry(home) as registry:
        if account not in registry.accounts():
            # An LLM may have been chosen already, for another account.
            registry.consent.hold_back(consent.sizes_at([account], math.inf))
            with registry.transaction():
                for transcript, size in sizes.items():
                    with suppress(FileNotFoundError):
                        registry.set_watermark(transcript, size)
                        if transcript.stat().st_size > size:
                            registry.record_read(transcript, stamp=None)  # so the rest is unseen
            registry.add_account(account, history=False, off_limits=[])
    git_script.refresh(home)
    with suppress(OSError):  # the plugin works without the link
        wiring.link_command(home)
    claude_plugin.set_accounts(home, [*claude_plugin.accounts(home), account])
    client.enqueue(str(home.path), "sweep")  # no hook ran during the set-up
    client.wake(str(home.path))


if __name__ == "__main__":
    try:
        admit(Home.locate(), {Path(path): size for path, size in json.load(sys.stdin).items()})
    except (HookmemError, OSError) as error:
        sys.exit(f"hookmem: {error}")
