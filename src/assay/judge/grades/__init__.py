"""Stage: receipts and facts to grades. A grade can always be redone."""
