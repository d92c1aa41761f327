"""Stage: pins to artifacts, in a content-addressed cache."""
