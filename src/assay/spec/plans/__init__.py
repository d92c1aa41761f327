"""Tool calls in order: their templates, the interpreter that follows them, and replies."""
