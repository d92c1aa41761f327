"""Artifacts that pip has to fetch."""

from assay.prepare.corpus.cache import fetch
from assay.spec.pins import Artifact


def test_a_member_of_a_pypi_package(tmp_path):
    pin = Artifact(
        pypi="clr-loader==0.3.1",
        member="clr_loader/ffi/dlls/amd64/ClrLoader.dll",
        sha256="07f62bcb1b70320f221ffb2cfc5ce6133815195f3e7cdb8d833222506188c2ac",
    )
    assert fetch(tmp_path, "a", pin).stat().st_size == 10752
