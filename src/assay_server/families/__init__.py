"""One module for each kind of artifact. Each lists its tools in `TOOLS`, for `catalog.py`.

Import a heavy parser inside the function that uses it: every trial pays for start-up.
"""
