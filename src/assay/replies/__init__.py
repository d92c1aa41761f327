"""What a tool replies, in any format: reading, comparing, tracing and reshaping its values."""
