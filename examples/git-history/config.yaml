servers:
  git:
    install: {pypi: mcp-server-git==2026.10.19}
    programs: [git]
