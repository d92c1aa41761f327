"""The row of `speed.py` that sets `assay diff` beside the least that its trials could cost."""

import csv
import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from helpers import ASSAY, SERVERS, commit_all
from metering import BASELINES, TOY, Row, meter

from assay.base.paths import DIFF_WORK, TRIALS
from assay.spec.calls import CALLS

CASES = 30
ALLOWANCE = 5  # seconds


def built_project(project: Path) -> None:
    """Makes a repository whose working tree rewords a tool, and builds both sides."""
    project.mkdir()
    server = Path(shutil.copy(SERVERS / "toy.py", project))
    commit_all(project)
    server.write_text(server.read_text().replace("Rows of the table.", "Rows."))
    (project / CALLS).parent.mkdir()
    (project / CALLS).write_text("first: [{call: rows}]")
    meter(ASSAY, "diff", "--", *TOY[:-1], server.name, cwd=project)


def diff(folder: Path) -> Iterator[Row]:
    project = folder / "diff"
    built_project(project)
    cases = {
        f"case-{n}": [{"call": "rows", "args": {"offset": n, "limit": 1 + n % 2}}]
        for n in range(CASES)
    }
    (project / CALLS).write_text(json.dumps(cases))
    ours = meter(ASSAY, "diff", cwd=project).cpu
    with (project / DIFF_WORK / TRIALS).open() as file:
        trials = len(list(csv.DictReader(file)))
    assert trials == CASES * 3 * 2
    # The loop adds two trials of its own, to warm up.
    bare = meter(sys.executable, BASELINES / "bare_sdk.py", trials - 2, *TOY).cpu
    most = 2 * bare + ALLOWANCE
    name = f"CPU of `assay diff` on {CASES} cases, against a bare SDK loop"
    shown = f"{ours:.3g} s", f"{bare:.3g} s", f"{ours / bare:.2f}"
    yield name, *shown, f"≤ 2, plus {ALLOWANCE} s", ours <= most
