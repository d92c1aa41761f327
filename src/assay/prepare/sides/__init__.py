"""The two sides of `assay diff`: what they are, and how each is started."""
