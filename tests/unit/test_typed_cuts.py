"""What `assay diff --reshape` takes."""

import pytest
from helpers import invoke

from assay.base.errors import AssayError
from assay.engine.diff.cut import read_cut


def test_cuts_add_up_with_or_without_their_key():
    cut = read_cut(
        [
            "reshape: {list: {drop: ['rows[].url']}}",
            "{list: {drop: ['rows[].url', next], rows: {'rows[]': 5}}}",
            "get: {format: CSV}",
        ]
    )
    assert {tool: reshape.declared() for tool, reshape in cut.items()} == {
        "list": {"drop": ["rows[].url", "next"], "rows": {"rows[]": 5}},
        "get": {"format": "csv"},
    }


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ([""], "as `assay profile` prints it"),
        (["reshape: {}"], "as `assay profile` prints it"),
        (["cut.yaml"], "as `assay profile` prints it"),
        (["{list: {drop: [rows[].url]}}"], "put quotes round"),
        (["{drop: [url]}"], "put the tool's name first"),
        (["{list: {dorp: [url]}}"], "unknown key.*drop"),
        (["{list: {format: csv}}", "{list: {format: toon}}"], "both csv and toon"),
    ],
)
def test_a_bad_cut_is_explained(typed, said):
    with pytest.raises(AssayError, match=f"^--reshape.*{said}"):
        read_cut(typed)


@pytest.mark.parametrize("words", [["--accept"], ["v1", "v2"]])
def test_a_trial_has_one_side_and_accepts_nothing(tmp_path, words):
    invoke("diff", "--reshape", "{list: {format: csv}}", *words, cwd=tmp_path, code=2)
    assert not list(tmp_path.iterdir())
