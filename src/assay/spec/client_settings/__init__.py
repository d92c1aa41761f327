"""Servers from a client's own settings, with the meaning that they have for that client.

`files` reads the entries, `expansion` resolves the client's variables, `references` keeps the
secrets out, and `importer` makes the servers of `config.yaml`.
"""
