"""What helps a user before any run: a first workspace, pins, catalogs and a check-up."""
