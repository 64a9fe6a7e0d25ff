"""The MCP server: the tools with which Claude searches, writes and corrects memory."""
