npm: "@anthropic-ai/claude-code@2.1.358"
