servers:
  older:
    install: {npm: "@modelcontextprotocol/server-memory@2025.9.25"}
    env: &file {MEMORY_FILE_PATH: "{{ scratch }}/memory.jsonl"}
  newer:
    install: {npm: "@modelcontextprotocol/server-memory@2026.8.31"}
    env: *file
