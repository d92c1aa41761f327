"""Follows a value from the reply that gave it to where it was used."""
