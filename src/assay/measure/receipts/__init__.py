"""The write-once records of trials: their format, and how they are written and read."""
