"""Which findings `assay diff --accept` takes."""

import io
import sys

import pytest

from assay.engine.diff.asking import meant
from assay.judge.findings import Finding

FINDINGS = [Finding(rule="value-dropped", level="review", message=it, line=[it]) for it in "abc"]


@pytest.mark.parametrize(
    ("is_terminal", "typed", "taken"),
    [
        (True, "y\nn\nYes\n", "ac"),
        (True, "n\na\n", "bc"),
        (True, "y\nq\ny\n", "a"),
        (True, "\nwhat\ny\n", "a"),  # and then the input ends
        (False, "n\n", "abc"),
    ],
)
def test_a_terminal_is_asked_of_each_finding(monkeypatch, is_terminal, typed, taken):
    class Stream(io.StringIO):
        def isatty(self):
            return is_terminal

    monkeypatch.setattr(sys, "stdin", Stream(typed))
    monkeypatch.setattr(sys, "stderr", Stream())
    assert "".join(each.message for each in meant(FINDINGS)) == taken
    assert ("1 of 3. Dropped: a" in sys.stderr.getvalue()) == is_terminal
