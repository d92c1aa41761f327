"""Verdicts as sentences."""

import math
from collections.abc import Iterator

from assay.cost.submitted import Submitted
from assay.judge.verdicts.comparison import Comparison
from assay.judge.verdicts.pairs_needed import PairsNeeded
from assay.judge.verdicts.total import BLOW_UP
from assay.report.numbers import (
    amount,
    change,
    change_between,
    label,
    more_failures,
    number,
    plural,
)
from assay.report.run import task
from assay.report.run.changes import change_notes, worded
from assay.spec.cohort import Names
from assay.spec.metrics import FEWEST_PAIRS, FEWEST_REPEATS

ON_COST = ("same", "cheaper", "costlier")
FEW_DAMAGED = 3
RELATIONS = {
    "less_correct": "is less correct than",
    "more_correct": "is more correct than",
    "same": "costs the same as",
    "cheaper": "is cheaper than",
    "costlier": "is costlier than",
    "inconclusive": "is inconclusive against",
}


def title(names: Names) -> str:
    return f"{names.study}/{names.case} ({names.driver})"


def sentence(comparison: Comparison) -> str:
    return f"{title(comparison)}: {claim(comparison)}: {grounds(comparison)}."


def claim(comparison: Comparison) -> str:
    relation = RELATIONS[comparison.verdict]
    if is_only_typical(comparison):
        relation = "is typically cheaper than"
    elif _noisy_saving(comparison):
        relation = "is cheaper in total than"
    return f"{comparison.candidate} {worded(relation, comparison.kept)} {comparison.baseline}"


def is_only_typical(comparison: Comparison) -> bool:
    """A ratio of noisy pairs speaks for the usual trial, and a rare blow-up could undo it."""
    return _noisy_saving(comparison) and comparison.in_total != "cheaper"


def _noisy_saving(comparison: Comparison) -> bool:
    return comparison.verdict == "cheaper" and not comparison.repeats


def _claims_total(comparison: Comparison) -> bool:
    return bool(comparison.rule and comparison.rule.claims_total)


def grounds(comparison: Comparison) -> str:
    """Gives the effect, and beside it what a change in one metric can hide."""
    parts = []
    if comparison.verdict not in ON_COST:
        parts.append(comparison.reason)
    if comparison.ratio is not None:
        parts.append(f"{comparison.metric} {change(comparison.ratio)} ({_support(comparison)})")
        if reading := task.reading(comparison):
            parts[-1] += f", {'but' if task.goes_against_primary(comparison) else 'and'} {reading}"
    elif comparison.repeats and parts:
        parts[-1] += f" ({interval(comparison)})"
    parts += _in_total(comparison)
    before = comparison.baseline_arm.medians
    after = comparison.candidate_arm.medians
    for metric in ("calls", "catalog_tokens"):
        if metric in before and metric in after and before[metric] != after[metric]:
            parts.append(f"{label(metric)} {number(before[metric])} to {number(after[metric])}")
    parts += _possible_loss(comparison)
    if comparison.repeats and all(arm.correct for _, arm in comparison.both_arms):
        parts.append("all answers correct")
    if comparison.repeats and not comparison.repeat_spread:
        parts.append("exact if the server is deterministic")
    return worded("; ".join(parts), comparison.kept)


def evidence(comparison: Comparison) -> Iterator[str]:
    """Yields what a row of figures leaves unsaid about how sure they are."""
    if comparison.ratio is None or comparison.repeats == "repeatable":
        return
    effect = f"{label(comparison.metric)} {change(comparison.ratio)} ({_support(comparison)})"
    parts = [effect, *_in_total(comparison)]
    if not _too_few_pairs(comparison):
        parts += _possible_loss(comparison)
    yield worded(full_sentence("; ".join(parts)), comparison.kept)


def full_sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:]}."


def failures(comparison: Comparison) -> str | None:
    """Says how often the candidate's answer was not right, if it ever was not."""
    arm = comparison.candidate_arm
    failed = arm.trials - arm.correct - arm.ungraded
    if not failed:
        return None
    how = "fails" if arm.unfinished or comparison.kept else "wrong"
    return f"always {how}" if failed == arm.trials > 1 else f"{how} in {failed} of {arm.trials}"


def _in_total(comparison: Comparison) -> Iterator[str]:
    matters = _noisy_saving(comparison) or (_claims_total(comparison) and not comparison.repeats)
    if matters and comparison.total_ratio:
        total = f"{change(comparison.total_ratio)} in total"
        if comparison.total_low and comparison.total_high:
            total += f" ({change(comparison.total_low)} to {change(comparison.total_high)})"
        if comparison.in_total == "inconclusive" and _noisy_saving(comparison):
            total += ", where a saving is not yet shown"
        yield total


def _blow_ups(comparison: Comparison, share: float) -> str:
    seen = f"{comparison.blow_ups:,} of {plural(comparison.pairs_run, 'trial')}"
    possible = f"up to {math.ceil(100 * share)}% still may"
    return f"{seen} cost over {BLOW_UP} times the baseline's mean; {possible}."


def _support(comparison: Comparison) -> str:
    excluded = [f"{len(comparison.excluded)} excluded"] if comparison.excluded else []
    if comparison.repeats:
        return ", ".join([interval(comparison), *excluded])
    return ", ".join([plural(comparison.pairs, "pair"), *excluded, interval(comparison)])


def _possible_loss(comparison: Comparison) -> Iterator[str]:
    share = comparison.accuracy_loss_high or 0
    if share <= 0 or comparison.verdict == "less_correct":
        return
    loss = more_failures(share)
    before = comparison.baseline_arm.correct
    after = comparison.candidate_arm.correct
    run = comparison.pairs_run
    if not before == after == run:
        yield f"correct answers {before} to {after} of {run}, and {loss} are not ruled out"
    elif _too_few_pairs(comparison):  # there is no claim yet to qualify
        yield "all answers correct"
    else:
        yield f"all answers correct, though this many pairs cannot rule out {loss}"


def _too_few_pairs(comparison: Comparison) -> bool:
    """Tells whether a verdict on cost was out of reach, whatever the pairs showed."""
    return comparison.verdict == "inconclusive" and comparison.pairs_run < comparison.fewest_pairs


def interval(comparison: Comparison) -> str:
    if comparison.repeats == "unrepeated":
        return f"{plural(comparison.pairs_run, 'pair')}, unrepeated"
    if comparison.repeats:
        repeats = plural(comparison.pairs_run, "repeat")
        if not comparison.repeat_spread:
            return f"identical in {repeats}"
        return f"{repeats} agree within {math.ceil(1000 * comparison.repeat_spread - 1e-9) / 10:g}%"
    if comparison.low is None or comparison.high is None:
        if 1 < len(comparison.pair_ratios) < FEWEST_PAIRS:
            each = dict.fromkeys(map(change, comparison.pair_ratios.values()))
            return f"{' and '.join(each)}, no interval yet"
        return "no interval yet"
    if comparison.low == comparison.high:
        return "all alike"
    level = f"{100 * (1 - comparison.alpha):.3g}%"
    return f"{level} interval {change(comparison.low)} to {change(comparison.high)}"


def notes(comparison: Comparison) -> list[str]:
    if comparison.stopped:
        return [comparison.stopped, *comparison.warnings]
    changes = change_notes(comparison.changes)
    return [
        *first_failure(comparison),
        *_cautions(comparison),
        *changes,
        *_replacements(comparison),
        *comparison.warnings,
        *_damage(comparison),
    ]


def _damage(comparison: Comparison) -> Iterator[str]:
    for damage in comparison.damaged[:FEW_DAMAGED]:
        yield f"Left out {damage}."
    if rest := comparison.damaged[FEW_DAMAGED:]:
        yield f"Left out {plural(len(rest), 'more receipt')}. `assay verify` lists them all."


def _cautions(comparison: Comparison) -> Iterator[str]:
    if rises := large_rises(comparison):
        yield f"Large rise: {', '.join(rises.values())}."
    if comparison.outlook:
        yield _pairs_needed(comparison.outlook)
    more_may_help = comparison.outlook or _claims_total(comparison)
    # Trials from elsewhere have no cohort, and no study file.
    if more_may_help and comparison.cohort and _too_few_pairs(comparison):
        yield _what_to_set(comparison)
    if _noisy_saving(comparison) and comparison.blow_up_share:
        yield _blow_ups(comparison, comparison.blow_up_share)
    if other_way := [metric for metric in comparison.other_way if metric not in rises]:
        moves = (f"{label(name)} {change(comparison.secondary[name])}" for name in other_way)
        yield f"Moving the other way: {', '.join(moves)}."
    if comparison.order_effect and comparison.order_effect_is_large:
        effect = change(comparison.order_effect)
        yield f"The order matters: {effect} in the trial that runs second."
    for name, arm in comparison.both_arms:
        if arm.lower_bound and arm.lower_bound != comparison.withheld_by and not arm.ungraded:
            yield f"The cost of {name} is only a lower bound: {arm.lower_bound}."
    yield from task.cautions(comparison)


def first_failure(comparison: Comparison) -> Iterator[str]:
    """The candidate's own comes before one of the baseline."""
    failed = [pair for pair in comparison.excluded if pair.role]
    of_candidate = [pair for pair in failed if pair.role == "candidate"]
    if failed and not comparison.baseline_arm.correct:
        yield f"In pair {failed[0].pair}, {failed[0].reason}."
    elif of_candidate and comparison.candidate_arm.correct < comparison.pairs_run:
        yield f"In pair {of_candidate[0].pair}, {of_candidate[0].reason}."


def large_rises(comparison: Comparison) -> dict[str, str]:
    """Describes each by its metric, apart from the one that the verdict is about."""
    return {
        metric: f"{label(metric)} {amount(metric, before)} to {amount(metric, after)} "
        f"({change_between(before, after)})"
        for metric, (before, after) in comparison.large_rises.items()
        if not (metric == comparison.decided_by and comparison.verdict == "costlier")
    }


def _pairs_needed(needed: PairsNeeded) -> str:
    if not needed.pairs:
        return (
            "No practical number of pairs would settle this. It may help to raise the study's "
            "`margin` (the change that counts as none) or `tolerance` (the failures to allow)."
        )
    roughly = "at least" if needed.at_least else "about"
    text = f"A verdict needs {roughly} {plural(needed.pairs, 'more pair')}"
    costs = " and ".join(
        f"${cost:,.2f}" if metric == "cost_usd" else f"{number(cost)} {label(metric)}"
        for metric, cost in needed.costs.items()
    )
    return f"{text}, at about {costs}." if costs else f"{text}."


def _what_to_set(comparison: Comparison) -> str:
    fewest = comparison.fewest_pairs
    advice = f"Set `pairs: {fewest}` or more in the study, as fewer give no verdict on cost"
    if fewest == FEWEST_REPEATS:  # only pairs that agree need so few
        return f"{advice}, or `min_pairs: 1` to accept an unrepeated one."
    return f"{advice}."


def _replacements(comparison: Comparison) -> list[str]:
    replaced = [pair for pair in comparison.excluded if pair.replaced]
    if len(replaced) > 3:
        return [f"{len(replaced)} pairs were replaced, and count against neither arm."]
    return [f"Pair {pair.pair} was {pair.reason}." for pair in replaced]


def submission(result: Submitted) -> str:
    unusual = {"both": "both copies", "either": "one of two identical copies"}
    copy = unusual.get(str(result.copy_kind), f"the {result.copy_kind} copy")
    size = f"{result.of:,} characters"
    return {
        "whole": f"{copy}, whole ({size})",
        "other_copy": f"{copy}, whole, but without the data that the plan read from the other",
        "clipped": f"{copy}, clipped to {result.kept:,} of {size}",
        "replaced": f"none of its {size}, but a notice of {result.tokens:,} tokens",
        "never": "nothing: no request followed it",
    }[result.state]


def duplicates(wasted_bytes: int) -> str:
    return (
        "results hold the same data twice, as text and as structured content: it is counted once, "
        f"and the second copy wastes {wasted_bytes:,} bytes on the wire"
    )
