"""What is shown beside a verdict and decides nothing: other metrics, order, hosts."""

import math
import statistics
from collections.abc import Iterable, Sequence

from assay.judge.verdicts.pairs import Pair
from assay.judge.verdicts.typical import Evidence
from assay.spec.metrics import FEWEST_PAIRS, FEWEST_REPEATS, LEAST_RISES, NOISY, WATCHED

LARGE_ORDER_EFFECT = 0.05
LARGE_RISE = 1.25
NEARLY_ALL = 0.9


def log_ratios(pairs: Iterable[Pair], metric: str) -> list[float]:
    """Uses only the pairs in which both values are known, above zero and taken by one method."""
    logs = []
    for pair in pairs:
        ratio = pair.ratio(metric)
        if ratio and pair.baseline.methods.get(metric) == pair.candidate.methods.get(metric):
            logs.append(math.log(ratio))
    return logs


def geometric_mean(logs: Sequence[float]) -> float:
    return math.exp(statistics.fmean(logs))


def secondary_ratios(evidence: Evidence) -> dict[str, float]:
    """Returns the ratio of each metric that has one in every eligible pair."""
    pairs = evidence.eligible
    if not pairs:
        return {}
    ratios = {}
    for metric in pairs[0].baseline.metrics:
        logs = log_ratios(pairs, metric)
        if len(logs) == len(pairs):
            ratios[metric] = geometric_mean(logs)
    return ratios


def other_way(evidence: Evidence, ratios: dict[str, float]) -> list[str]:
    """Lists what moves against the primary metric, by more than noise and in nearly all pairs."""
    direction = math.log(evidence.ratio or 1)
    found = []
    for metric in WATCHED:
        if metric in NOISY and _is_slight(evidence.eligible, metric):
            continue
        ratio = ratios.get(metric, 1)
        noise = 0.05 if metric in NOISY else 0.005
        if abs(ratio - 1) > noise and math.log(ratio) * direction < 0:
            against = sum(log * direction < 0 for log in log_ratios(evidence.eligible, metric))
            if against >= NEARLY_ALL * len(evidence.eligible):
                found.append(metric)
    return found


def _is_slight(pairs: Sequence[Pair], metric: str) -> bool:
    """A few pairs often agree by chance on a few milliseconds."""
    moves = (abs(after - before) for before, after in _both_known(pairs, metric))
    return len(pairs) < FEWEST_PAIRS and any(move < LEAST_RISES[metric] for move in moves)


def large_rises(evidence: Evidence) -> dict[str, tuple[float, float]]:
    """Returns each arm's median, of the metrics that rose by much."""
    # A baseline that is never right leaves no pair eligible, which must not hide a rise.
    pairs = evidence.eligible or [pair for pair in evidence.pairs if pair.candidate.correct]
    found = {}
    for metric, least_rise in LEAST_RISES.items():
        values = _both_known(pairs, metric)
        if not values:
            continue
        before, after = map(statistics.median, zip(*values, strict=True))
        is_large = after >= max(LARGE_RISE * before, before + least_rise)
        if is_large and _is_no_chance(evidence, metric, values):
            found[metric] = before, after
    return found


def _both_known(pairs: Iterable[Pair], metric: str) -> list[tuple[float, float]]:
    values = []
    for pair in pairs:
        before, after = (result.metrics.get(metric) for result in pair.results)
        one_method = pair.baseline.methods.get(metric) == pair.candidate.methods.get(metric)
        if before is not None and after is not None and one_method:
            values.append((before, after))
    return values


def _is_no_chance(evidence: Evidence, metric: str, values: Sequence[tuple[float, float]]) -> bool:
    """This is a sign test. A script has only the machine's noise, so it needs fewer pairs."""
    lead = sum((after > before) - (after < before) for before, after in values)
    if evidence.criteria.scripted and lead == len(values):
        return metric not in NOISY or lead >= FEWEST_REPEATS
    return lead > 2 * math.sqrt(len(values))


def order_effect(evidence: Evidence) -> tuple[float | None, bool]:
    """Returns the cost of running second over that of running first, and if it is clearly large."""
    pairs = evidence.eligible
    metric = evidence.criteria.metric
    # These are named for the candidate's place.
    second = log_ratios([pair for pair in pairs if pair.baseline_first is True], metric)
    first = log_ratios([pair for pair in pairs if pair.baseline_first is False], metric)
    if not (first and second):
        return None, False
    effect = (statistics.fmean(second) - statistics.fmean(first)) / 2
    if min(len(first), len(second)) < 2:
        return math.exp(effect), False
    error = math.sqrt(sum(statistics.variance(logs) / len(logs) for logs in (first, second))) / 2
    return math.exp(effect), abs(effect) > max(math.log1p(LARGE_ORDER_EFFECT), 2 * error)


def ratios_by_host(evidence: Evidence) -> dict[str, float]:
    if not evidence.ratio:
        return {}
    hosts: dict[str, list[Pair]] = {}
    for pair in evidence.eligible:
        if pair.host:
            hosts.setdefault(pair.host, []).append(pair)
    return {
        host: geometric_mean(log_ratios(hosts[host], evidence.criteria.metric))
        for host in sorted(hosts)
    }
