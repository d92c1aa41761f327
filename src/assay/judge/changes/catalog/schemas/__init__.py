"""JSON schemas, compared by what they accept."""
