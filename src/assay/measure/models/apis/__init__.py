"""The model APIs that agent CLIs speak: one file each."""
