"""What a hook prints keeps within Claude Code's limits."""

import pytest

from hook_plugin import events
from hook_plugin.memory.session import HookOutput


@pytest.mark.parametrize("line", ["Ship it.\n", "Ship it 🚀🚀.\n"])
def test_long_context_is_cut_to_whole_lines(bare_machine, monkeypatch, line):
    monkeypatch.setitem(events._HANDLERS, "SessionStart", lambda _: HookOutput(line * 2000))

    context = bare_machine.event("SessionStart")

    assert 9000 < len(context.encode("utf-16-le")) // 2 <= 10_000
    assert set(context.split("\n")) == {line.strip()}
