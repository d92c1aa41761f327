"""What a reader should know before trusting a cohort's grades."""

from collections.abc import Iterator

from assay.judge.grades.assessment import Assessment
from assay.judge.grades.format import GradedTrial
from assay.measure.protocol.tolerance import describe
from assay.measure.receipts.format import Receipt
from assay.spec.cohort import Names


def trial_warnings(
    trial: GradedTrial, assessment: Assessment, receipt: Receipt, scripted: bool
) -> Iterator[str]:
    for problem in assessment.warnings:
        yield f"In {trial.arm}, {problem}."
    for quirk in receipt.quirks:
        yield f"In {trial.arm}, the server {describe(quirk)}."
    if trial.presentation == "code" and scripted:
        yield "This verdict is for code mode, and assumes that whole results are printed."
    resources = trial.grades["resources"]
    if resources.result == "unverified" and receipt.resources and receipt.resources.unenforced:
        yield f"Resources are unverified: {resources.reason}."
    if trial.contended:
        yield "Trials ran in parallel, so their timings are contended."
    if trial.usage_mismatch:
        yield f"In pair {trial.pair}, {trial.arm}: {trial.usage_mismatch}."


def identical_arms(names: Names, pairs: list[tuple[Assessment, Assessment]]) -> list[str]:
    if not pairs or any(left.calls_digest != right.calls_digest for left, right in pairs):
        return []
    both = f"{names.candidate} and {names.baseline} have the same calls and replies"
    if all(left.catalog_digest == right.catalog_digest for left, right in pairs):
        return [f"Nothing changed: {both}, and the same catalog."]
    return [f"Only the catalog changed: {both}."]


def warm_cache(primary: str | None, trials: list[GradedTrial]) -> list[str]:
    depends_on_cache = primary in ("cost_usd", "uncached_input_tokens")
    if not depends_on_cache or not any(trial.metrics.get("prewarmed_tokens") for trial in trials):
        return []
    return [
        "Earlier trials had warmed the prompt cache, so each trial is compared as if it began with "
        "an empty one. trials.csv has the real bill."
    ]


def different_models(trials: list[GradedTrial]) -> list[str]:
    answering = {tuple(trial.models) for trial in trials if trial.models}
    if len(answering) <= 1:
        return []
    models = sorted({model for trial in trials for model in trial.models})
    return [f"Different models answered: {', '.join(models)}."]
