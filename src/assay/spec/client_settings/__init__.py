"""Servers from a client's own settings, with the meaning that they have for that client.

`files` reads the entries, `expansion` resolves the client's variables, and `importer` makes the
servers of `config.yaml`, with no secret in them.
"""
