"""`hookmem mcp`."""

import os

from hook_plugin.cli.common import ProjectOption


def serve(project: ProjectOption = None) -> None:
    """Serve the memory tools over stdio. Claude Code runs this."""
    from hook_plugin.mcp.server import build_server  # the SDK takes over a second to import

    build_server(project or os.environ.get("CLAUDE_PROJECT_DIR") or None).run()
