npm: "@google/gemini-cli@0.72.0"
