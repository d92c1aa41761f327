"""What `assay diff` says."""
