"""One MCP session: its transports, the recorder of every frame, and its interceptors."""
