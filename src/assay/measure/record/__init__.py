"""`assay record`. A client waits while it starts, so its stdio path imports little."""
