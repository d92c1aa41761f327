"""The built-in oracles, and the parsers of the file formats that they read."""
