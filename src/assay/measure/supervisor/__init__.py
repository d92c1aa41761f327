"""Owns the processes of a trial, from their start until after the last exit."""
