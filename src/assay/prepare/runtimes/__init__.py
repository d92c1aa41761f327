"""Stage: servers to runtimes, installed and fingerprinted."""
