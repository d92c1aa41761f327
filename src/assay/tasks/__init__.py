"""Records of real use: one reader for each client, and the recorder."""
