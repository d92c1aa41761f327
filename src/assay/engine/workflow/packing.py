"""Divides a study's pairs among jobs, so that jobs grow with the work and not with the cases."""

import math
import os
from collections.abc import Callable, Sequence
from typing import TypeVar

from assay.spec.cohort import Cohort, suites_of

Item = TypeVar("Item")
Block = list[tuple[Cohort, range]]  # cohorts, each with the numbers of its pairs in the block


def blocks(cohorts: Sequence[Cohort], block_pairs: int, nodes: int) -> dict[str, Block]:
    """Return the blocks of one study's cohorts, by number."""
    slots = _slots(cohorts[0], nodes)
    # The job that runs a total's later rounds can run its first, and spare a start.
    if slots == 1 and len(cohorts) > 1:
        cohorts = [cohort for cohort in cohorts if not (cohort.adaptive and cohort.claims_total)]
    shares = [(cohort, pairs) for cohort in cohorts for pairs in _shares(cohort, block_pairs)]
    return _pack(shares, lambda share: len(share[1]), block_pairs, slots)


def batches(cohorts: Sequence[Cohort], block_pairs: int, nodes: int) -> dict[str, list[Cohort]]:
    """Return the cohorts that each job finishes, by number. Those that stop together share one."""
    groups = []
    for suite in suites_of(cohorts):
        first = suite[0]
        if first.adaptive and (first.claims_total or first.driver.scripted):
            groups.append(suite)
        else:
            groups += [[cohort] for cohort in suite]

    def pairs_of(group: list[Cohort]) -> int:
        return sum(pairs_to_finish(cohort, block_pairs) for cohort in group)

    packed = _pack(groups, pairs_of, block_pairs, _slots(cohorts[0], nodes))
    return {
        number: [cohort for group in batch for cohort in group] for number, batch in packed.items()
    }


def pairs_to_finish(cohort: Cohort, block_pairs: int) -> int:
    """Allow for the pairs up to a verdict, or for as many replacements as a block has pairs."""
    return cohort.pairs if cohort.adaptive else min(cohort.pairs, block_pairs)


def _shares(cohort: Cohort, block_pairs: int) -> list[range]:
    count = cohort.first_pairs
    size = min(block_pairs, math.ceil(count / _slots(cohort, nodes=1)))
    pairs = range(1, count + 1)
    return [pairs[start : start + size] for start in range(0, count, size)]


def _slots(cohort: Cohort, nodes: int) -> int:
    """Return how many of the study's jobs can run at once."""
    return max(nodes, os.cpu_count() or 1) if cohort.study.parallel else nodes


def _pack(
    items: Sequence[Item], pairs_of: Callable[[Item], int], most: int, slots: int
) -> dict[str, list[Item]]:
    """Fill jobs in order with up to `most` pairs, or fewer if slots would otherwise stand idle."""
    size = min(most, math.ceil(sum(map(pairs_of, items)) / slots))
    jobs: list[list[Item]] = []
    room = 0
    for item in items:
        if pairs_of(item) > room:
            jobs.append([])
            room = size
        jobs[-1].append(item)
        room -= pairs_of(item)
    return {str(number): job for number, job in enumerate(jobs, 1)}
