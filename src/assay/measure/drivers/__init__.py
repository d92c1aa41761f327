"""Who makes a trial's calls: the MCP SDK, or a real agent CLI."""
