"""The reference server: the subject of Assay's bundled studies. It imports nothing from `assay`."""

__version__ = "0.1.0"
