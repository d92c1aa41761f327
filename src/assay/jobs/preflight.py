"""What a user should hear before any trial starts."""

import json
from collections.abc import Collection, Iterator

from assay.clients.prompt import leaks
from assay.workspace.cohort import Cohort


def warnings(cohorts: Collection[Cohort]) -> Iterator[str]:
    for cohort in cohorts:
        for leak in () if cohort.scripted else leaks(cohort, cohort.case.expect):
            yield f"{cohort.names.study}/{cohort.names.case}: {leak}"
    for limits in sorted({json.dumps(it.limits.guard()) for it in cohorts} - {"{}"}):
        from assay.supervisor.supervisor import probe

        method, unenforced = probe(json.loads(limits))
        if unenforced:
            names = ", ".join(f"limits.{name}" for name in unenforced)
            yield f"This host ({method}) cannot enforce {names}. Resources will be unverified."
