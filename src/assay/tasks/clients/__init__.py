"""The readers of clients' transcripts: one for each client."""
