"""Runs real A/A cohorts on `seconds`, and counts those that claim a difference.

Usage: python benchmarks/controls.py [--cohorts 100] [--pairs 20]
"""

import argparse
import sys
import tempfile
from pathlib import Path

from calibration import claims

from assay.engine.stages import run_cohort
from assay.judge.verdicts.pairs import pair_up
from assay.spec.load import load

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from helpers import Workspace

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=100)
    parser.add_argument("--pairs", type=int, default=20)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        workspace = Workspace(Path(temporary, "controls"))
        study = workspace.study
        study["arms"] = dict.fromkeys(("first", "second"), study["arms"]["one"])
        study["cases"] = [study["cases"][0] | {"name": f"c{n}"} for n in range(options.cohorts)]
        study |= {"pairs": options.pairs, "primary": "seconds"}
        ever = at_end = 0
        for cohort in load(workspace.save().root).cohorts():
            grades, comparison = run_cohort(cohort)
            assert comparison.pairs == options.pairs
            ever += "cost" in claims(pair_up(grades)[0], "seconds")
            at_end += comparison.verdict in ("cheaper", "costlier")
    print(f"Of {options.cohorts} cohorts, {ever} ever claimed a difference, {at_end} at the end.")
