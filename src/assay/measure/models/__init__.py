"""The model boundary: the proxy that records requests, and what answers them."""
