"""What differs between two builds that were given the same calls."""
