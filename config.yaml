# yaml-language-server: $schema=src/assay/schemas/config.json
studies:
  - studies/wasm-interface.yaml
  - studies/memory-lookup.yaml
  - studies/control.yaml

servers:
  reference:
    install: {path: src/assay_server}
    command: assay-server
    programs: [wabt]
  memory:
    install: {npm: "@modelcontextprotocol/server-memory@2026.8.31"}
    command: mcp-server-memory
    env: {MEMORY_FILE_PATH: "{{ artifact.path }}"}

limits: {seconds: 60}
