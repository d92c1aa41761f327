studies: [studies/first-line.yaml]
servers:
  files:
    install: {npm: "@modelcontextprotocol/server-filesystem@2026.8.31"}
    command: mcp-server-filesystem
    args: ["{{ artifact.dir }}"]
limits: {seconds: 60}
