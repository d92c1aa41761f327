"""How a study's pairs are divided among jobs."""

import pytest

from assay.engine.workflow import cluster, packing
from assay.spec.load import load


def cohorts_of(workspace, count, **settings):
    cases = [{"name": f"c{number}", "expect": {"total": 50}} for number in range(count)]
    workspace.study |= {"cases": cases, **settings}
    return load(workspace.save().root).cohorts()


@pytest.mark.parametrize(
    ("cases", "pairs", "block_pairs", "nodes", "sizes"),
    [
        (400, 1, 1000, 1, [400]),
        (5, 3, 7, 1, [6, 6, 3]),
        (1, 8, 3, 1, [3, 3, 2]),
        (1, 8, 1000, 100, [8]),
        (3, 5, 1000, 100, [5, 5, 5]),
        (400, 1, 1000, 100, [4] * 100),
    ],
)
def test_blocks_hold_each_pair_once(workspace, cases, pairs, block_pairs, nodes, sizes):
    blocks = packing.blocks(cohorts_of(workspace, cases, pairs=pairs), block_pairs, nodes)
    held = [
        [(cohort.case.name, number) for cohort, numbers in block for number in numbers]
        for block in blocks.values()
    ]
    assert list(map(len, held)) == sizes
    expected = [(f"c{case}", pair + 1) for case in range(cases) for pair in range(pairs)]
    assert [pair for block in held for pair in block] == expected


def test_a_suite_that_stops_together_is_finished_by_one_job(workspace):
    fixed = packing.batches(cohorts_of(workspace, 6, pairs=10), block_pairs=20, nodes=1)
    assert list(map(len, fixed.values())) == [2, 2, 2]
    adaptive = cohorts_of(workspace, 6, pairs={"max": 10}, claim="total")
    assert list(map(len, packing.batches(adaptive, block_pairs=20, nodes=100).values())) == [6]
    # Its first round has blocks only where they can run side by side.
    assert len(packing.blocks(adaptive, block_pairs=20, nodes=100)) == 6
    assert not packing.blocks(adaptive, block_pairs=20, nodes=1)


def test_a_job_asks_for_the_time_of_all_its_cohorts(workspace):
    cohorts = cohorts_of(workspace, 3, limits={"seconds": 50})
    # Each of 12 trials may take 50 seconds and 10 more, and the job has 2 minutes to start.
    assert cluster.minutes((cohort, 2) for cohort in cohorts) == 14
