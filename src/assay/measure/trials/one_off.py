"""Runs an arm once, outside its cohort's receipts."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from assay.base.errors import AssayError
from assay.measure.drivers.cli import cli_folders
from assay.measure.receipts import store
from assay.measure.receipts.conversation import Conversation
from assay.measure.supervisor.supervisor import Supervisor
from assay.measure.trials.readiness import why_unsafe
from assay.measure.trials.shared import Shared
from assay.measure.trials.trial import Slot, Trial
from assay.prepare.corpus.cache import artifact_of
from assay.prepare.runtimes.runtime import Runtime
from assay.spec.cohort import Cohort


@contextmanager
def run_once(cohort: Cohort, arm: str, runtime: Runtime) -> Iterator[Conversation]:
    """The receipt lasts until the block ends."""
    if refusal := why_unsafe(cohort, {arm: runtime}, Shared()):
        raise AssayError(refusal)
    if cohort.driver.client:
        cli_folders(cohort.root, cohort.driver.client)
    with ExitStack() as held:
        temporary = Path(held.enter_context(TemporaryDirectory()))
        slot = Slot(store.pair_folder(temporary, 1) / arm, fingerprint="", pair=1, position=1)
        supervisors = [held.enter_context(Supervisor()) for _ in range(cohort.driver.families)]
        trial = Trial(
            cohort,
            arm,
            runtime,
            artifact_of(cohort.root, cohort.case, cohort.artifact),
            supervisors,
            has_started=True,
        )
        yield Conversation(slot.folder, trial.run(slot))
