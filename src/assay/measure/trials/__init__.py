"""Stage: runtimes and studies to receipts. A trial records, and judges nothing."""
