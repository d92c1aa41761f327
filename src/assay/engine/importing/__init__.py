"""`assay import`: from transcripts to the cases of a calls file."""
