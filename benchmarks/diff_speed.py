"""The row of `speed.py` that sets `assay diff` beside the least that its calls could cost."""

import csv
import json
import sys
from collections.abc import Iterator
from pathlib import Path

from helpers import ASSAY, SERVERS, commit_all
from metering import BASELINES, TOY, Row, meter, row

from assay.base.paths import DIFF_WORK, TRIALS
from assay.spec.calls import CALLS

CASES = 30
MOST = 4
MARK = '"annotations": {"readOnlyHint": True}, '


def built_project(project: Path) -> None:
    """Makes a repository whose working tree rewords a tool, and builds both sides."""
    project.mkdir()
    server = project / "toy.py"
    name = '"name": "rows",'
    server.write_text((SERVERS / "toy.py").read_text().replace(name, MARK + name))
    commit_all(project)
    server.write_text(server.read_text().replace("Rows of the table.", "The rows of the table."))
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
    bare = meter(sys.executable, BASELINES / "bare_sessions.py", CASES, *TOY).cpu
    name = f"CPU of `assay diff` on {CASES} read-only cases, against one SDK session a side"
    yield row(name, ours, bare, "s", MOST)
