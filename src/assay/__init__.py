"""Assay: does a change to an MCP server make the whole task cheaper, and keep it right?"""
