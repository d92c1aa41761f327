"""Glob fixtures, and studies that are too large to run."""

import os

import pytest
from helpers import arm, rows

from assay.base.errors import AssayError
from assay.measure.supervisor.scratch import work_folder
from assay.measure.trials.fingerprint import fixture_table
from assay.measure.trials.launch import copy_inputs
from assay.spec.load import load


def cohort_with(workspace, **changes):
    workspace.study |= changes
    return load(workspace.save().root).cohorts()[0]


def test_a_glob_fixture_stands_for_its_matches(workspace, tmp_path):
    for name in ("data/b.txt", "data/a.txt", "data/c.bin", "more/a.txt"):
        (workspace.root / name).parent.mkdir(exist_ok=True)
        (workspace.root / name).write_text(name)
    plain = cohort_with(workspace, fixtures=["data/a.txt", "data/b.txt"])
    globbed = cohort_with(workspace, fixtures=["data/*.txt"])
    assert fixture_table(globbed.fixtures) == fixture_table(plain.fixtures)
    work = work_folder(str(tmp_path))
    os.makedirs(work)
    copy_inputs(globbed.fixtures, None, globbed.context(str(tmp_path)))
    assert sorted(os.listdir(work)) == ["a.txt", "b.txt"]
    with pytest.raises(AssayError, match=r"both be copied to 'a\.txt'"):
        cohort_with(workspace, fixtures=["*/a.txt"])


ENDLESS = arm(rows() | {"pages": {"while": "{{ true }}", "max": 10**9}})


@pytest.mark.parametrize(
    "changes",
    [
        {"pairs": 10**9},
        {"pairs": {"max": 10**9}},
        {"min_pairs": 10**9},
        {"arms": {"all": arm(), "one": ENDLESS}},
    ],
)
def test_a_count_past_a_million_is_refused(workspace, changes):
    with pytest.raises(AssayError, match=r"study\.yaml:\d+: .*1,?000,?000\b"):
        cohort_with(workspace, **changes)


def test_a_study_past_ten_million_trials_is_refused(workspace):
    cases = [{"name": name, "expect": {"total": 50}} for name in "abcde"]
    assert cohort_with(workspace, cases=cases, pairs=10**6).pairs == 10**6
    workspace.study["arms"]["two"] = arm()
    with pytest.raises(AssayError, match="20,000,000 trials, and the limit is 10,000,000"):
        cohort_with(workspace)
