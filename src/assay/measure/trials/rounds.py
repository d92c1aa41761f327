"""Runs the pairs of a suite whose numbers are not known beforehand."""

from collections.abc import Callable, Sequence

from assay.measure.receipts.ledger import Ledger
from assay.measure.trials.pairs import PairRunner


def finish_in_rounds(
    runners: Sequence[PairRunner], most: int, settled: Callable[[list[Ledger]], bool]
) -> list[Ledger]:
    """Gives every case pair k before any gets pair k + 1, until the suite is settled.

    Only whole rounds are judged, so that what a case has shown never decides its weight in the
    total. A case that stops ends the rounds, since no more of them can be whole.
    """
    ledgers = [runner.resume() for runner in runners]
    for done in range(most):
        if done and any(ledger.stopped for ledger in ledgers):
            break
        # Where a killed run, or an added case, left the cases uneven, they first draw level.
        counts = {len(ledger.whole_pairs()) for ledger in ledgers if not ledger.absent}
        if done and counts == {done} and settled(ledgers):
            break
        for runner, ledger in zip(runners, ledgers, strict=True):
            runner.extend(ledger, done + 1)
    return ledgers
