npm: "@openai/codex@0.177.3"
