"""A short version of benchmarks/projection.py: two plans under each of the real CLIs."""

import runpy

import pytest
from helpers import ROOT

pytestmark = pytest.mark.slow


def test_projected_tokens_match_the_real_clis():
    check = runpy.run_path(str(ROOT / "benchmarks/projection.py"))["check"]
    rows = check("merge")
    assert {row.cli for row in rows} == {"claude", "codex", "gemini"}
    assert [str(row) for row in rows if not row.met] == []
