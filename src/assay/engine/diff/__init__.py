"""`assay diff`: replays calls on two builds of a server."""
